// Tensor algebra, written out in scalars.

import type { Builder } from "../../ir/builder.ts";
import { literalOf, type Value } from "../../ir/code.ts";
import type { ArithmeticOp } from "../../ir/instructions.ts";
import { type Scalars, split, times } from "./operands.ts";
import { type Balanced, choose, isExtreme, isNearOverflow, isSubnormal, largest, onBalanced } from "./range.ts";

export function sum(b: Builder, terms: Scalars): Value {
  return terms.reduce((total, term) => b.add(total, term));
}

/** Applies a binary operation to each pair of components. */
export function zip(b: Builder, op: ArithmeticOp, x: Scalars, y: Scalars): Value[] {
  return x.map((component, index) => b.op(op, component, y[index]));
}

export function scale(b: Builder, x: Scalars, factor: Value): Value[] {
  return x.map((component) => b.mul(component, factor));
}

export function reciprocal(b: Builder, x: Value): Value {
  return b.div(b.constant(1), x);
}

/** A tensor takes one division and not one for each component, unless the divisor's reciprocal may be out of range. */
export function divide(b: Builder, x: Scalars, divisor: Value): Value[] {
  const quotients = x.map((component) => b.div(component, divisor));
  if (x.length === 1) return quotients;
  return choose(b, isExtreme(b, b.op("abs", divisor)), quotients, scale(b, x, reciprocal(b, divisor)));
}

export function dot(b: Builder, x: Scalars, y: Scalars): Value {
  return sum(b, zip(b, "mul", x, y));
}

export function norm(b: Builder, x: Scalars): Value {
  if (x.length === 1) return b.op("abs", x[0]);
  const length = ({ squares, unit }: Balanced): Scalars => [b.mul(b.op("sqrt", squares), unit)];
  return onBalanced(b, x, (y) => dot(b, y, y), length)[0];
}

export function normalize(b: Builder, x: Scalars): Value[] {
  if (x.length === 1) return [b.div(x[0], norm(b, x))];
  const direction = ({ components, squares }: Balanced): Scalars =>
    scale(b, components, reciprocal(b, b.op("sqrt", squares)));
  return onBalanced(b, x, (y) => dot(b, y, y), direction);
}

export function transpose(x: Scalars, rows: number): Value[] {
  const columns = x.length / rows;
  return times(x.length, (index) => x[(index % rows) * columns + Math.floor(index / rows)]);
}

/** Sums over the last `shared` components of `x` and the first of `y`. With 1, this is the outer product. */
export function contract(b: Builder, x: Scalars, y: Scalars, shared: number): Value[] {
  const columns = split(transpose(y, shared), y.length / shared);
  return split(x, x.length / shared).flatMap((row) => columns.map((column) => dot(b, row, column)));
}

function minor(b: Builder, x: Scalars, y: Scalars, i: number, j: number): Value {
  return b.sub(b.mul(x[i], y[j]), b.mul(x[j], y[i]));
}

export function cross(b: Builder, x: Scalars, y: Scalars): Value[] {
  return x.length === 2 ? [minor(b, x, y, 0, 1)] : times(3, (i) => minor(b, x, y, (i + 1) % 3, (i + 2) % 3));
}

/** Over the last two axes, which have the given size. */
export function trace(b: Builder, x: Scalars, size: number): Value[] {
  const diagonal = (matrix: Scalars): Value[] => times(size, (i) => matrix[i * size + i]);
  return split(x, x.length / (size * size)).map((matrix) => sum(b, diagonal(matrix)));
}

/** From `[from, to, t]` or `[from, to, x0, x, x1]`. The difference of two ends may overflow, and is then avoided. */
export function lerp(b: Builder, [from, to, ...rest]: readonly Scalars[]): Value[] {
  const t = rest.length === 1 ? rest[0][0] : fraction(b, rest.flat());
  const span = zip(b, "sub", to, from);
  const weighted = zip(b, "add", scale(b, from, b.sub(b.constant(1), t)), scale(b, to, t));
  return choose(b, isNearOverflow(b, largest(b, span)), weighted, zip(b, "add", from, scale(b, span, t)));
}

/** How far the second of three places lies along the way from the first to the last. */
function fraction(b: Builder, places: Scalars): Value {
  const of = ([x0, x, x1]: Scalars): Value => b.div(b.sub(x, x0), b.sub(x1, x0));
  const isWide = isNearOverflow(b, b.op("abs", b.sub(places[2], places[0])));
  return b.select(isWide, of(scale(b, places, b.constant(0.5))), of(places));
}

/** With a negative exponent, the power that is inverted may overflow although the result is a subnormal number. */
export function power(b: Builder, base: Value, exponent: Value): Value {
  const plain = b.op("powi", base, exponent);
  const known = literalOf(exponent);
  if (typeof known === "bigint" && known >= -1n) return plain;
  const mayBeLost = b.op("and", isSubnormal(b, plain), b.op("lt", exponent, b.int(0)));
  return b.select(mayBeLost, b.op("pow", base, b.op("real", exponent)), plain);
}

/** The bounds are scalars or have the shape of `x`. A NaN in `x` stays. */
export function clamp(b: Builder, low: Scalars, high: Scalars, x: Scalars): Value[] {
  return x.map((component, index) => {
    const [lo, hi] = [low[index % low.length], high[index % high.length]];
    return b.select(b.op("le", component, lo), lo, b.select(b.op("le", hi, component), hi, component));
  });
}
