// Keeps intermediate results within the range of reals wherever the final result is.
//
// A builtin first tries its plain formula. Where a test shows that this may have overflowed or lost digits to underflow,
// a `select` takes the same formula on operands that were scaled by a power of two, which rounds nothing. The tests
// have the shapes that `src/targets/emit/guards.ts` knows to be seldom true, so ordinary numbers pay only for the test.

import type { Builder } from "../../ir/builder.ts";
import type { Value } from "../../ir/code.ts";
import type { Scalars } from "./operands.ts";

/** Exponents here are those of floats, which end near ±128. This gives the one at the same place in a double's range. */
export function stretched(b: Builder, exponent: number): number {
  return b.precision.realBits === 32 ? exponent : 8 * exponent;
}

export function twoTo(b: Builder, exponent: number): Value {
  return b.constant(2 ** stretched(b, exponent));
}

/** The exponent of the least real with full precision is minus this. */
function lastExponent(b: Builder): number {
  return b.precision.realBits === 32 ? 126 : 1022;
}

/** Zero counts too. */
export function isSubnormal(b: Builder, x: Value): Value {
  return b.op("lt", b.op("abs", x), b.constant(2 ** -lastExponent(b)));
}

/** Whether adding two numbers of this size could overflow. Infinities count, and NaN does not. */
export function isNearOverflow(b: Builder, size: Value): Value {
  return b.op("lt", b.constant(2 ** lastExponent(b)), size);
}

/** Whether a size lies outside the middle half of the range, where it can still be squared or inverted. */
export function isExtreme(b: Builder, size: Value): Value {
  return b.op("or", b.op("lt", size, twoTo(b, -60)), b.op("lt", twoTo(b, 60), size));
}

export function largest(b: Builder, x: Scalars): Value {
  return x.map((component) => b.op("abs", component)).reduce((most, size) => b.op("max", most, size));
}

export function choose(b: Builder, condition: Value, yes: Scalars, no: Scalars): Value[] {
  return yes.map((component, index) => b.select(condition, component, no[index]));
}

/** A tensor as `unit` times `components`, whose squares neither overflow nor vanish. */
export interface Balanced {
  readonly components: Scalars;
  /** The sum of their squares. It is zero only for a zero tensor. */
  readonly squares: Value;
  readonly unit: Value;
}

type SumOfSquares = (x: Scalars) => Value;

/** Gives what `use` makes of the tensor: of itself, with the unit 1, unless its squares are extreme. */
export function onBalanced(b: Builder, x: Scalars, sumOfSquares: SumOfSquares, use: (x: Balanced) => Scalars): Value[] {
  const plain = sumOfSquares(x);
  // Four factors cover the range, and leave room for the products in derivatives.
  const up = b.select(b.op("lt", plain, twoTo(b, -120)), twoTo(b, 96), twoTo(b, 45));
  const down = b.select(b.op("lt", twoTo(b, 120), plain), twoTo(b, -96), twoTo(b, -45));
  const factor = b.select(b.op("le", plain, b.constant(1)), up, down);
  const scaled = x.map((component) => b.mul(component, factor));
  return choose(
    b,
    isExtreme(b, plain),
    use({ components: scaled, squares: sumOfSquares(scaled), unit: b.div(b.constant(1), factor) }),
    use({ components: x, squares: plain, unit: b.constant(1) }),
  );
}

/** For formulas that are too long to be written out twice. */
export function balanced(b: Builder, x: Scalars, sumOfSquares: SumOfSquares): Balanced {
  const [squares, unit, ...components] = onBalanced(b, x, sumOfSquares, (y) => [y.squares, y.unit, ...y.components]);
  return { components, squares, unit };
}

/** A real as `mantissa` times 2 to the `exponent`, an int that is a multiple of 16. The mantissa is only roughly 1. */
export interface Decomposed {
  readonly mantissa: Value;
  readonly exponent: Value;
}

export function decompose(b: Builder, x: Value): Decomposed {
  let [mantissa, exponent] = [x, b.int(0)];
  for (const step of [64, 32, 16]) {
    const size = b.op("abs", mantissa);
    const [isSmall, isLarge] = [b.op("le", size, twoTo(b, -step / 2)), b.op("le", twoTo(b, step / 2), size)];
    const byDirection = (of: (exponent: number) => Value): Value =>
      b.select(isSmall, of(-step), b.select(isLarge, of(step), of(0)));
    mantissa = b.mul(
      mantissa,
      byDirection((shift) => twoTo(b, -shift)),
    );
    exponent = b.add(
      exponent,
      byDirection((shift) => b.int(stretched(b, shift))),
    );
  }
  return { mantissa, exponent };
}

/** Multiplies by 2 to a multiple of 4. That power may itself be no real, so it is applied in four equal parts. */
export function shifted(b: Builder, x: Value, exponent: Value): Value {
  const limit = lastExponent(b);
  const quarter = b.op("max", b.int(-limit), b.op("min", b.int(limit), b.div(exponent, b.int(4))));
  const part = b.op("powi", b.constant(2), quarter);
  return b.mul(b.mul(b.mul(b.mul(x, part), part), part), part);
}
