// Eigensystems of symmetric 2×2 and 3×3 matrices, with the signs that Diderot's own compiler gives.
// They are plain arithmetic, so they run in SIMD lanes and can be differentiated.

import type { Builder } from "../../ir/builder.ts";
import type { Value } from "../../ir/code.ts";
import { plainDeterminant } from "./matrices.ts";
import { type Scalars, split, times } from "./operands.ts";
import { balanced, choose, largest, twoTo } from "./range.ts";
import { cross, dot, reciprocal, scale, sum, zip } from "./tensors.ts";

export interface Eigensystem {
  /** Descending. */
  readonly values: Scalars;
  vectors(): Scalars;
}

/** Reads only the diagonal and the upper triangle. */
export function eigensystem(b: Builder, matrix: Scalars): Eigensystem {
  return matrix.length === 4 ? planar(b, matrix) : spatial(b, matrix);
}

/** For a vector whose squares are known to be in range. */
function unitVector(b: Builder, x: Scalars): Value[] {
  return scale(b, x, reciprocal(b, b.op("sqrt", dot(b, x, x))));
}

function axes(b: Builder, size: number): Value[] {
  return times(size * size, (index) => b.constant(index % (size + 1) === 0 ? 1 : 0));
}

/** The sum of two parallel vectors, with the second turned so that they do not cancel. */
function reinforce(b: Builder, x: Scalars, y: Scalars): Value[] {
  const sign = b.select(b.op("lt", b.constant(0), dot(b, x, y)), b.constant(1), b.constant(-1));
  return zip(b, "add", x, scale(b, y, sign));
}

function planar(b: Builder, [xx, offDiagonal, , yy]: Scalars): Eigensystem {
  const [first, second] = scale(b, [xx, yy], b.constant(0.5));
  const { components, squares, unit } = balanced(b, [b.sub(first, second), offDiagonal], (x) => dot(b, x, x));
  const [half, xy] = components;
  const radius = b.op("sqrt", squares);
  const isotropic = b.op("eq", squares, b.constant(0));
  const [mean, spread] = [b.add(first, second), b.select(isotropic, b.constant(0), b.mul(radius, unit))];
  return {
    values: [b.add(mean, spread), b.sub(mean, spread)],
    vectors: () => {
      const [x, y] = unitVector(b, reinforce(b, [b.sub(half, radius), xy], [xy, b.op("neg", b.add(half, radius))]));
      return choose(b, isotropic, axes(b, 2), [y, b.op("neg", x), x, y]);
    },
  };
}

/** cos(acos(x) / 3) for x in [0, 1]: the root of 4c³ − 3c = x that lies apart from the others, by Newton's method. */
function trisect(b: Builder, x: Value): Value {
  const k = (value: number): Value => b.constant(value);
  let c = b.add(k(0.866092), b.mul(x, b.add(k(0.165215), b.mul(x, b.add(k(-0.040631), b.mul(x, k(0.009375)))))));
  for (let step = 0; step < (b.precision.realBits === 32 ? 1 : 3); step++) {
    const square = b.mul(c, c);
    const residual = b.sub(b.mul(c, b.sub(b.mul(k(4), square), k(3))), x);
    c = b.sub(c, b.div(residual, b.sub(b.mul(k(12), square), k(3))));
  }
  return c;
}

// Below, a symmetric 3×3 matrix is a list of its diagonal and then xy, xz and yz.

function frobeniusSquares(b: Builder, m: Scalars): Value {
  const [diagonal, others] = split(m, 2);
  return b.add(dot(b, diagonal, diagonal), b.mul(b.constant(2), dot(b, others, others)));
}

/** The rows of the matrix less `root` times the identity. */
function rowsOf(b: Builder, m: Scalars, root?: Value): Value[][] {
  const [xx, yy, zz, xy, xz, yz] = m.map((entry, at) => (root && at < 3 ? b.sub(entry, root) : entry));
  return split([xx, xy, xz, xy, yy, yz, xz, yz, zz], 3);
}

/** The mean of the diagonal, and the diagonal without it. */
function centred(b: Builder, diagonal: Scalars): { readonly mean: Value; readonly rest: Scalars } {
  const k = (value: number): Value => b.constant(value);
  // Quarters, because the trace may overflow.
  const rough = b.div(sum(b, scale(b, diagonal, k(0.25))), k(0.75));
  const rest = diagonal.map((entry) => b.sub(entry, rough));
  // In a nearly isotropic matrix, the rounding error of the mean is as large as the rest, which must have no trace.
  const size = b.op("max", b.op("abs", rough), twoTo(b, -126));
  const isNearlyIsotropic = b.op("lt", largest(b, rest.slice(1)), b.mul(size, k(2 ** -14)));
  const drift = b.div(sum(b, rest), k(3));
  const [x, y] = rest.map((entry) => b.sub(entry, drift));
  const exact = [b.add(rough, drift), x, y, b.op("neg", b.add(x, y))];
  const [mean, ...traceless] = choose(b, isNearlyIsotropic, exact, [rough, ...rest]);
  return { mean, rest: traceless };
}

/**
 * The discriminant of a shape's cubic, times 36. The usual formula, Q³ − R², cancels, and so loses half the digits of a
 * small gap between two eigenvalues. This one is a sum of squares: those of the part of the adjugate that is orthogonal
 * both to the identity and to the shape.
 */
function discriminant(b: Builder, shape: Scalars, determinant: Value): Value {
  const [r0, r1, r2] = rowsOf(b, shape);
  const [[xx, xy, xz], [, yy, yz], [, , zz]] = [cross(b, r1, r2), cross(b, r2, r0), cross(b, r0, r1)];
  const adjugate = [...[xx, yy, zz].map((entry) => b.add(entry, b.constant(1 / 6))), xy, xz, yz];
  return frobeniusSquares(b, zip(b, "sub", adjugate, scale(b, shape, b.mul(determinant, b.constant(3)))));
}

/** The matrix is its mean plus a multiple of its shape, which has norm 1 and no trace. */
function spatial(b: Builder, [xx, xy, xz, , yy, yz, , , zz]: Scalars): Eigensystem {
  const k = (value: number): Value => b.constant(value);
  const { mean, rest } = centred(b, [xx, yy, zz]);
  const { components, squares, unit } = balanced(b, [...rest, xy, xz, yz], (m) => frobeniusSquares(b, m));
  const isotropic = b.op("lt", squares, twoTo(b, -120));
  const size = b.op("sqrt", squares);
  const shape = scale(b, components, reciprocal(b, size));

  // With norm 1, the cubic's Q is one sixth. One root lies well apart from the other two: the first or the last.
  const rootQ = Math.sqrt(1 / 6);
  const determinant = plainDeterminant(b, rowsOf(b, shape).flat());
  const firstApart = b.op("lt", k(0), determinant);
  const cosine = trisect(b, b.mul(b.op("abs", determinant), k(0.5 * rootQ ** -3)));
  const halfApart = b.mul(cosine, b.select(firstApart, k(rootQ), k(-rootQ)));
  const apart = b.add(halfApart, halfApart);
  const gapSquares = discriminant(b, shape, determinant);
  const epsilon = 2 ** (b.precision.realBits === 32 ? -23 : -52);
  const isDouble = b.op("lt", gapSquares, k((5 * epsilon) ** 2));
  const gap = b.mul(b.op("sqrt", gapSquares), b.select(firstApart, k(Math.sqrt(3)), k(-Math.sqrt(3))));
  const halfGap = b.select(isDouble, k(0), b.div(gap, b.sub(b.mul(k(4), b.mul(cosine, cosine)), k(1))));
  const [middle, far] = [b.sub(halfGap, halfApart), b.op("neg", b.add(halfGap, halfApart))];
  const roots = choose(b, firstApart, [apart, middle, far], [far, middle, apart]);
  return {
    values: roots.map((root) => b.select(isotropic, mean, b.add(mean, b.mul(b.mul(size, root), unit)))),
    vectors: () => {
      const outer = unitVector(b, simpleDirection(b, rowsOf(b, shape, apart)));
      const rows = rowsOf(b, shape, middle);
      const rough = choose(b, isDouble, doubleDirection(b, rows, firstApart), simpleDirection(b, rows));
      const inner = unitVector(b, zip(b, "sub", rough, scale(b, outer, dot(b, rough, outer))));
      const third = cross(b, outer, inner);
      const opposite = third.map((component) => b.op("neg", component));
      const frame = choose(b, firstApart, [...outer, ...inner, ...third], [...opposite, ...inner, ...outer]);
      return choose(b, isotropic, axes(b, 3), frame);
    },
  };
}

/** The null vector of a matrix of rank 2, of any length. */
function simpleDirection(b: Builder, [r0, r1, r2]: readonly Scalars[]): Value[] {
  return reinforce(b, reinforce(b, cross(b, r0, r1), cross(b, r1, r2)), cross(b, r0, r2));
}

/** The middle eigenvector at a double root: the first of its two directions if the single root is the largest. */
function doubleDirection(b: Builder, [r0, r1, r2]: readonly Scalars[], first: Value): Value[] {
  const s = reinforce(b, reinforce(b, r0, r1), r2);
  const [n0, n1, n2] = s.map((component) => b.op("neg", component));
  const [a0, a1, a2] = s.map((component) => b.op("abs", component));
  const later = choose(b, b.op("lt", a1, a2), [n2, s[2], b.sub(s[0], s[1])], [n1, b.sub(s[0], s[2]), s[1]]);
  const w = choose(b, b.op("lt", a0, b.op("max", a1, a2)), later, [b.sub(s[1], s[2]), n0, s[0]]);
  return choose(b, first, w, cross(b, w, s));
}
