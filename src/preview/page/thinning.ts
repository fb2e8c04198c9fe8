// While a drawing moves, only as much of it is drawn as keeps the motion smooth. Without a graphics card that is a small part.

/** So many vertices are always drawn. */
const FEWEST = 10_000;
/** Of a frame's 16 ms, the browser needs the rest. */
const BUDGET_MS = 8;
const GOLDEN_SECTION = 0.618034;

const greatestDivisor = (a: number, b: number): number => (b === 0 ? a : greatestDivisor(b, a % b));

/** Reorders runs of `length` vertices so that each beginning of the list is an even sample of it. */
export function scattered(vertices: Uint32Array, length: number): Uint32Array {
  if (vertices.length <= FEWEST) return vertices;
  const runs = Math.floor(vertices.length / length);
  let step = Math.round(GOLDEN_SECTION * runs);
  while (greatestDivisor(runs, step) > 1) step++;
  const result = vertices.slice();
  for (let to = 0, run = 0; to < runs * length; run = (run + step) % runs) {
    for (let at = 0; at < length; at++) result[to++] = vertices[run * length + at];
  }
  return result;
}

/** The share of a drawing to draw next, given how long the last share took. */
export function affordableShare(vertices: number, share: number, ms: number): number {
  return Math.min(1, Math.max(FEWEST / vertices, (share * BUDGET_MS) / Math.max(ms, 0.1)));
}
