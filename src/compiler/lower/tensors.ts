// Tensor algebra, written out in scalars.

import type { Builder } from "../../ir/builder.ts";
import type { Value } from "../../ir/code.ts";
import type { ArithmeticOp } from "../../ir/instructions.ts";
import { type Scalars, split, times } from "./operands.ts";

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

/** A tensor takes one division and not one for each component, as in Diderot's own compiler. */
export function divide(b: Builder, x: Scalars, divisor: Value): Value[] {
  return x.length === 1 ? [b.div(x[0], divisor)] : scale(b, x, reciprocal(b, divisor));
}

export function dot(b: Builder, x: Scalars, y: Scalars): Value {
  return sum(b, zip(b, "mul", x, y));
}

export function norm(b: Builder, x: Scalars): Value {
  return x.length === 1 ? b.op("abs", x[0]) : b.op("sqrt", dot(b, x, x));
}

export function normalize(b: Builder, x: Scalars): Value[] {
  return divide(b, x, norm(b, x));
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

export function determinant(b: Builder, m: Scalars): Value {
  if (m.length === 4) return cross(b, m.slice(0, 2), m.slice(2))[0];
  const [r0, r1, r2] = split(m, 3);
  return dot(b, r0, cross(b, r1, r2));
}

export function inverse(b: Builder, m: Scalars): Value[] {
  if (m.length === 1) return [reciprocal(b, m[0])];
  if (m.length === 4) return divide(b, [m[3], b.op("neg", m[1]), b.op("neg", m[2]), m[0]], determinant(b, m));
  const rows = split(m, 3);
  const cofactors = times(3, (i) => cross(b, rows[(i + 1) % 3], rows[(i + 2) % 3])).flat();
  return divide(b, transpose(cofactors, 3), determinant(b, m));
}

/** From `[from, to, t]` or `[from, to, x0, x, x1]`. */
export function lerp(b: Builder, [from, to, ...rest]: readonly Scalars[]): Value[] {
  const [x0, x, x1] = rest.flat();
  const t = x === undefined ? x0 : b.div(b.sub(x, x0), b.sub(x1, x0));
  return zip(b, "add", from, scale(b, zip(b, "sub", to, from), t));
}

/** The bounds are scalars or have the shape of `x`. A NaN in `x` stays. */
export function clamp(b: Builder, low: Scalars, high: Scalars, x: Scalars): Value[] {
  return x.map((component, index) => {
    const [lo, hi] = [low[index % low.length], high[index % high.length]];
    return b.select(b.op("le", component, lo), lo, b.select(b.op("le", hi, component), hi, component));
  });
}
