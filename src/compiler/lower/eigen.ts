// Eigensystems of symmetric 2×2 and 3×3 matrices, with the signs that Diderot's own compiler gives.
// They are plain arithmetic, so they run in SIMD lanes and can be differentiated.

import type { Builder } from "../../ir/builder.ts";
import type { Value } from "../../ir/code.ts";
import { type Scalars, split, times } from "./operands.ts";
import { cross, determinant, dot, normalize, reciprocal, scale, sum, zip } from "./tensors.ts";

export interface Eigensystem {
  /** Descending. */
  readonly values: Scalars;
  vectors(): Scalars;
}

/** Reads only the diagonal and the upper triangle. */
export function eigensystem(b: Builder, matrix: Scalars): Eigensystem {
  return matrix.length === 4 ? planar(b, matrix) : spatial(b, matrix);
}

function epsilon(b: Builder): Value {
  return b.constant(16 * 2 ** (b.precision.realBits === 32 ? -23 : -52));
}

function choose(b: Builder, condition: Value, yes: Scalars, no: Scalars): Value[] {
  return yes.map((component, index) => b.select(condition, component, no[index]));
}

function axes(b: Builder, size: number): Value[] {
  return times(size * size, (index) => b.constant(index % (size + 1) === 0 ? 1 : 0));
}

/** The sum of two parallel vectors, with the second turned so that they do not cancel. */
function reinforce(b: Builder, x: Scalars, y: Scalars): Value[] {
  const sign = b.select(b.op("lt", b.constant(0), dot(b, x, y)), b.constant(1), b.constant(-1));
  return zip(b, "add", x, scale(b, y, sign));
}

function planar(b: Builder, [xx, xy, , yy]: Scalars): Eigensystem {
  const mean = b.mul(b.add(xx, yy), b.constant(0.5));
  const half = b.mul(b.sub(xx, yy), b.constant(0.5));
  const radius = b.op("sqrt", dot(b, [half, xy], [half, xy]));
  const isotropic = b.op("le", b.mul(radius, b.constant(Math.SQRT2)), epsilon(b));
  const spread = b.select(isotropic, b.constant(0), radius);
  return {
    values: [b.add(mean, spread), b.sub(mean, spread)],
    vectors: () => {
      const [x, y] = normalize(b, reinforce(b, [b.sub(half, radius), xy], [xy, b.op("neg", b.add(half, radius))]));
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

function spatial(b: Builder, [xx, xy, xz, , yy, yz, , , zz]: Scalars): Eigensystem {
  const k = (value: number): Value => b.constant(value);
  const mean = b.div(sum(b, [xx, yy, zz]), k(3));
  const diagonal = [xx, yy, zz].map((entry) => b.sub(entry, mean));
  const squares = b.add(dot(b, diagonal, diagonal), b.mul(k(2), dot(b, [xy, xz, yz], [xy, xz, yz])));
  const size = b.op("sqrt", squares);
  const unit = b.select(b.op("le", size, epsilon(b)), k(1), size);
  const shape = scale(b, [diagonal[0], xy, xz, xy, diagonal[1], yz, xz, yz, diagonal[2]], reciprocal(b, unit));

  // The shape has norm 1, or else is so small that it counts as isotropic. That makes the cubic's Q one sixth.
  const rootQ = Math.sqrt(1 / 6);
  const r = b.mul(determinant(b, shape), k(0.5));
  const discriminant = b.sub(k(rootQ ** 6), b.mul(r, r));
  const anisotropic = b.op("and", b.op("lt", epsilon(b), size), b.op("eq", r, r));
  const distinct = b.op("lt", epsilon(b), discriminant);
  const x = b.mul(b.op("abs", r), k(rootQ ** -3));

  // At a double root x is so near 1 that one Newton step gives its cube root.
  const cosine = b.select(distinct, trisect(b, x), b.mul(b.add(k(2), x), k(1 / 3)));
  const tripled = b.mul(b.op("sqrt", discriminant), k(Math.sqrt(3) * rootQ ** -3));
  const sine = b.select(distinct, b.div(tripled, b.sub(b.mul(k(4), b.mul(cosine, cosine)), k(1))), k(0));
  const firstApart = b.op("lt", k(0), r);
  const signed = b.select(firstApart, k(rootQ), k(-rootQ));
  const [apart, middle, far] = scale(
    b,
    [b.add(cosine, cosine), b.sub(sine, cosine), b.op("neg", b.add(sine, cosine))],
    signed,
  );
  const roots = choose(b, firstApart, [apart, middle, far], [far, middle, apart]);
  return {
    values: roots.map((root) => b.add(mean, b.mul(unit, b.select(anisotropic, root, k(0))))),
    vectors: () => {
      const rowsAt = (root: Value): Value[][] =>
        split(
          shape.map((entry, i) => (i % 4 === 0 ? b.sub(entry, root) : entry)),
          3,
        );
      const outer = normalize(b, simpleDirection(b, rowsAt(apart)));
      const rough = b.branch(
        distinct,
        () => simpleDirection(b, rowsAt(middle)),
        () => doubleDirection(b, rowsAt(middle), firstApart),
      );
      const inner = normalize(b, zip(b, "sub", rough, scale(b, outer, dot(b, rough, outer))));
      const third = cross(b, outer, inner);
      const opposite = third.map((component) => b.op("neg", component));
      const frame = choose(b, firstApart, [...outer, ...inner, ...third], [...opposite, ...inner, ...outer]);
      return choose(b, anisotropic, frame, axes(b, 3));
    },
  };
}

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
