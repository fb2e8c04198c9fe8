// The reconstruction kernels, and the ways to treat taps outside an image.

/** Every coefficient is a whole multiple of one over this, so shifting the polynomials loses nothing. */
const DENOMINATOR = 480;

/** For each kernel, the coefficients in t of its pieces on [0,1), [1,2) and so on. Kernels are even. */
const PIECES = {
  tent: [[1, -1]],
  ctmr: [
    [1, 0, -5 / 2, 3 / 2],
    [2, -4, 5 / 2, -1 / 2],
  ],
  bspln3: [
    [2 / 3, 0, -1, 1 / 2],
    [4 / 3, -2, 1, -1 / 6],
  ],
  bspln5: [
    [11 / 20, 0, -1 / 2, 0, 1 / 4, -1 / 12],
    [17 / 40, 5 / 8, -7 / 4, 5 / 4, -3 / 8, 1 / 24],
    [81 / 40, -27 / 8, 9 / 4, -3 / 4, 1 / 8, -1 / 120],
  ],
  c4hexic: [
    [69 / 80, 0, -23 / 16, 0, 19 / 16, -7 / 12, 1 / 16],
    [3 / 160, 35 / 8, -341 / 32, 10, -147 / 32, 25 / 24, -3 / 32],
    [1539 / 160, -189 / 8, 747 / 32, -12, 109 / 32, -61 / 120, 1 / 32],
  ],
} as const;

export type PolynomialKernel = keyof typeof PIECES;

/** `nearest` weighs no taps: it reads one sample, so that a NaN beside it has no effect. */
export type Kernel = PolynomialKernel | "nearest";

export const KERNELS = [...Object.keys(PIECES), "nearest"] as Kernel[];

export const BORDERS = ["clamp", "mirror", "wrap", "constant"] as const;

export type Border = (typeof BORDERS)[number];

/** The kernel vanishes beyond this distance, so a probe has twice as many taps on each axis. */
export function supportOf(kernel: PolynomialKernel): number {
  return PIECES[kernel].length;
}

/**
 * Each tap's weight as a polynomial in the position within the cell, lowest power first, for the derivative of the
 * given order. Unlike the pieces themselves, these do not cancel when they are evaluated.
 */
export function tapPolynomials(kernel: PolynomialKernel, order: number): number[][] {
  const support = supportOf(kernel);
  return Array.from({ length: 2 * support }, (_, index) => {
    const tap = index + 1 - support;
    const piece: readonly number[] = PIECES[kernel][tap > 0 ? tap - 1 : -tap];
    const whole = piece.map((c, power) => Math.round(c * DENOMINATOR) * (tap > 0 && power % 2 === 1 ? -1 : 1));
    let polynomial = shifted(whole, -tap);
    for (let done = 0; done < order && polynomial.length > 0; done++) {
      polynomial = polynomial.slice(1).map((c, power) => c * (power + 1));
    }
    return polynomial.length > 0 ? polynomial.map((c) => c / DENOMINATOR + 0) : [0];
  });
}

/** From the coefficients of p(t) to those of p(f + by). */
function shifted(coefficients: readonly number[], by: number): number[] {
  const result = [...coefficients];
  for (let low = 0; low < result.length; low++) {
    for (let power = result.length - 2; power >= low; power--) result[power] += by * result[power + 1];
  }
  return result;
}
