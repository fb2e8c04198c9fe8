// The derivative of each operation, from those of its operands.

import type { Builder } from "../../ir/builder.ts";
import type { Value, ValueOf } from "../../ir/code.ts";
import { type ArithmeticOp, isArithmetic } from "../../ir/instructions.ts";
import type { Scalars } from "./operands.ts";
import { norm, normalize, reciprocal, sum } from "./tensors.ts";

/** Absent where the derivative is zero by construction, so that it cannot meet an infinity and become NaN. */
export type Slope = Value | undefined;

/** `y` is the operation's result. At least one of its operands has a slope. */
type Rule = (b: Builder, y: Value, slopes: readonly Slope[]) => Slope;

function chain(b: Builder, factors: readonly Slope[], slopes: readonly Slope[]): Slope {
  const terms = factors.flatMap((factor, index) => {
    const slope = slopes[index];
    return factor && slope ? b.mul(factor, slope) : [];
  });
  return terms.length > 0 ? sum(b, terms) : undefined;
}

/** The rule for an operation whose derivative by each operand is known. */
const partials =
  (factors: (b: Builder, y: Value, ...args: Value[]) => Slope[]): Rule =>
  (b, y, slopes) =>
    chain(b, factors(b, y, ...y.args), slopes);

const flat: Rule = () => undefined;
const dense = (b: Builder, slopes: readonly Slope[]): Value[] => slopes.map((slope) => slope ?? b.constant(0));
const neg = (b: Builder, x: Value): Value => b.op("neg", x);
const arcSlope = (b: Builder, x: Value): Value => reciprocal(b, b.op("sqrt", b.sub(b.constant(1), b.mul(x, x))));
const bell = (b: Builder, x: Value): Value =>
  b.mul(b.constant(2 / Math.sqrt(Math.PI)), b.op("exp", neg(b, b.mul(x, x))));

function difference(b: Builder, first: Slope, second: Slope): Slope {
  return second ? (first ? b.sub(first, second) : neg(b, second)) : first;
}

// The next three divide last. The derivative by an operand can overflow or vanish, as 1/v² does, although its product
// with the operand's slope is in range.

function over(b: Builder, slope: Slope, divisor: Value): Slope {
  return chain(b, [reciprocal(b, divisor)], [slope]);
}

function angleSlope(b: Builder, [rise, run]: Scalars, [dRise, dRun]: readonly Slope[]): Slope {
  const [sine, cosine] = normalize(b, [rise, run]);
  return over(b, difference(b, chain(b, [cosine], [dRise]), chain(b, [sine], [dRun])), norm(b, [rise, run]));
}

/** By the base of the power `y`. `lowered` is the power with the exponent `n` less one. */
function powerSlope(b: Builder, y: Value, n: Value, lowered: Value, dx: Value): Value {
  const zero = b.constant(0);
  const slope = b.select(b.op("lt", n, zero), b.mul(y, b.div(dx, y.args[0])), b.mul(lowered, dx));
  return b.select(b.op("eq", n, zero), zero, b.mul(n, slope));
}

const RULES: Readonly<Record<ArithmeticOp, Rule>> = {
  neg: (b, _y, [slope]) => difference(b, undefined, slope),
  add: (b, _y, [first, second]) => (first && second ? b.add(first, second) : (first ?? second)),
  sub: (b, _y, [first, second]) => difference(b, first, second),
  min: (b, { args: [u, v] }, slopes) => b.select(b.op("lt", v, u), dense(b, slopes)[1], dense(b, slopes)[0]),
  max: (b, { args: [u, v] }, slopes) => b.select(b.op("lt", u, v), dense(b, slopes)[1], dense(b, slopes)[0]),
  mul: partials((_b, _y, u, v) => [v, u]),
  div: (b, y, [du, dv]) => over(b, difference(b, du, chain(b, [y], [dv])), y.args[1]),
  abs: partials((b, y, x) => {
    const zero = b.constant(0);
    return [
      b.select(b.op("lt", x, zero), b.constant(-1), b.select(b.op("lt", zero, x), b.constant(1), b.mul(y, zero))),
    ];
  }),
  sqrt: partials((b, y) => [b.mul(b.constant(0.5), reciprocal(b, y))]),
  exp: partials((_b, y) => [y]),
  sin: partials((b, _y, x) => [b.op("cos", x)]),
  cos: partials((b, _y, x) => [neg(b, b.op("sin", x))]),
  tan: partials((b, y) => [b.add(b.constant(1), b.mul(y, y))]),
  asin: partials((b, _y, x) => [arcSlope(b, x)]),
  acos: partials((b, _y, x) => [neg(b, arcSlope(b, x))]),
  atan: (b, { args: [x] }, slopes) => angleSlope(b, [x, b.constant(1)], slopes),
  log: partials((b, _y, x) => [reciprocal(b, x)]),
  log2: partials((b, _y, x) => [b.div(b.constant(Math.LOG2E), x)]),
  log10: partials((b, _y, x) => [b.div(b.constant(Math.LOG10E), x)]),
  erf: partials((b, _y, x) => [bell(b, x)]),
  erfc: partials((b, _y, x) => [neg(b, bell(b, x))]),
  atan2: (b, { args }, slopes) => angleSlope(b, args, slopes),
  pow: (b, y, [dx, dn]) => {
    const [x, n] = y.args;
    const byBase = dx && powerSlope(b, y, n, b.op("pow", x, b.sub(n, b.constant(1))), dx);
    const byExponent = chain(b, [b.mul(y, b.op("log", x))], [dn]);
    return RULES.add(b, y, [byBase, byExponent]);
  },
  powi: (b, y, [dx]) => {
    const [x, n] = y.args;
    return dx && powerSlope(b, y, b.op("real", n), b.op("powi", x, b.sub(n, b.int(1))), dx);
  },
  fmod: partials((b, _y, u, v) => [b.constant(1), neg(b, b.op("trunc", b.div(u, v)))]),
  floor: flat,
  ceil: flat,
  trunc: flat,
  round: flat,
  real: flat,
  int: flat,
  hash: flat,
  uniform: flat,
  rem: flat,
  lt: flat,
  le: flat,
  eq: flat,
  not: flat,
  and: flat,
  or: flat,
};

function probeSlope(b: Builder, probe: ValueOf<"probe">, slopes: readonly Slope[]): Slope {
  const { args, orders } = probe;
  const factors = orders.map((order, axis) =>
    probe.kernel === "nearest" ? undefined : b.value({ ...probe, orders: orders.with(axis, order + 1) }, "real", args),
  );
  const filled = (fill: number): Value => b.value(probe, "real", args.with(-1, b.constant(fill)));
  if (probe.border === "constant") factors.push(b.sub(filled(1), filled(0)));
  return chain(b, factors, slopes);
}

export function slopeOf(b: Builder, value: Value, slopes: readonly Slope[]): Slope {
  if (slopes.every((slope) => slope === undefined)) return undefined;
  if (isArithmetic(value)) return RULES[value.op](b, value, slopes);
  switch (value.op) {
    case "variable":
      return slopes[0];
    case "select":
    case "pick":
      return b.value(value, "real", dense(b, slopes).with(0, value.args[0]));
    case "probe":
      return probeSlope(b, value, slopes);
    case "const":
    case "bound":
    case "empty":
    case "nobody":
    case "length":
    case "at":
    case "global":
    case "neighbour":
    case "size":
    case "transform":
    case "placement":
    case "inside":
      return undefined;
  }
}
