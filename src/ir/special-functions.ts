// The error functions, which constants may use and JavaScript lacks.

/** Below this the series converges quickly; above it, the continued fraction does. */
const CROSSOVER = 1;
const TERMS = 400;

export function erf(x: number): number {
  if (Math.abs(x) >= CROSSOVER) return Math.sign(x) * (1 - erfc(Math.abs(x)));
  let sum = 0;
  for (let n = TERMS; n > 0; n--) sum = ((1 + sum) * 2 * x * x) / (2 * n + 1);
  return (2 / Math.sqrt(Math.PI)) * x * Math.exp(-x * x) * (1 + sum);
}

export function erfc(x: number): number {
  if (!(x >= CROSSOVER)) return 1 - erf(x);
  let fraction = 0;
  for (let n = TERMS; n > 0; n--) fraction = n / 2 / (x + fraction);
  return Math.exp(-x * x) / Math.sqrt(Math.PI) / (x + fraction);
}
