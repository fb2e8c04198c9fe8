// Determinants and inverses of 2×2 and 3×3 matrices, whose rows and columns may each have any scale.

import type { Builder } from "../../ir/builder.ts";
import type { Value } from "../../ir/code.ts";
import { type Scalars, split, times } from "./operands.ts";
import { choose, decompose, largest, shifted, stretched, twoTo } from "./range.ts";
import { cross, dot, reciprocal, scale, sum, transpose } from "./tensors.ts";

/** For entries near 1. */
export function plainDeterminant(b: Builder, m: Scalars): Value {
  if (m.length === 4) return cross(b, m.slice(0, 2), m.slice(2))[0];
  const [r0, r1, r2] = split(m, 3);
  return dot(b, r0, cross(b, r1, r2));
}

function adjugate(b: Builder, m: Scalars): Value[] {
  if (m.length === 4) return [m[3], b.op("neg", m[1]), b.op("neg", m[2]), m[0]];
  const rows = split(m, 3);
  return transpose(times(3, (i) => cross(b, rows[(i + 1) % 3], rows[(i + 2) % 3])).flat(), 3);
}

/** Whether a product of three entries could overflow, or an underflow could matter. A zero matrix is common, and safe. */
function needsScaling(b: Builder, m: Scalars): Value {
  const size = largest(b, m);
  const floor = b.mul(b.op("max", size, b.constant(1)), twoTo(b, -120));
  const isFaint = b.op("and", b.op("lt", b.op("abs", plainDeterminant(b, m)), floor), b.op("lt", b.constant(0), size));
  return b.op("or", b.op("lt", twoTo(b, 40), size), isFaint);
}

/** Entry (i, j) is that of the original times 2 to the sum of `rows[i]` and `columns[j]`. */
interface Equilibrated {
  readonly entries: Scalars;
  readonly rows: Scalars;
  readonly columns: Scalars;
}

/** Scales the rows, and then the columns to a size near 1. The rows are made large, so that no small column vanishes. */
function equilibrate(b: Builder, m: Scalars): Equilibrated {
  const size = Math.sqrt(m.length);
  const shifts = (matrix: Scalars, wanted: number): Value[] =>
    split(matrix, size).map((row) => b.sub(b.int(stretched(b, wanted)), decompose(b, largest(b, row)).exponent));
  const rows = shifts(m, 96);
  const lifted = m.map((entry, at) => shifted(b, entry, rows[Math.floor(at / size)]));
  const columns = shifts(transpose(lifted, size), 0);
  return { entries: lifted.map((entry, at) => shifted(b, entry, columns[at % size])), rows, columns };
}

export function determinant(b: Builder, m: Scalars): Value {
  const { entries, rows, columns } = equilibrate(b, m);
  const scaled = shifted(b, plainDeterminant(b, entries), b.op("neg", sum(b, [...rows, ...columns])));
  return b.select(needsScaling(b, m), scaled, plainDeterminant(b, m));
}

export function inverse(b: Builder, m: Scalars): Value[] {
  if (m.length === 1) return [reciprocal(b, m[0])];
  const plainInverse = (x: Scalars): Value[] => scale(b, adjugate(b, x), reciprocal(b, plainDeterminant(b, x)));
  const { entries, rows, columns } = equilibrate(b, m);
  const scaled = plainInverse(entries).map((entry, at) =>
    shifted(b, entry, b.add(columns[Math.floor(at / rows.length)], rows[at % rows.length])),
  );
  return choose(b, needsScaling(b, m), scaled, plainInverse(m));
}
