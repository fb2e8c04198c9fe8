// How far a sample may be from the expected one.

import type { Part, Samples } from "./parts.ts";

/** A sample passes if it is within `absolute + relative * |expected|` of the expected one. */
export interface Tolerance {
  readonly absolute: number;
  readonly relative: number;
}

/** Says whether the sample at an index may be off by `error`, which is finite and above 0. */
export type Judge = (at: number, error: number) => boolean;

const DEFAULT_FRACTION = 1e-5;
/** From here on every 32-bit real is a whole number, so being one does not show an integer. */
const ALL_WHOLE = 2 ** 23;

export function judgeBy({ absolute, relative }: Tolerance, expected: Samples): Judge {
  return (at, error) => error <= absolute + relative * Math.abs(Number(expected[at]));
}

/**
 * Without a stated tolerance, integers must be equal. A real may be off by a fraction of its own size and of the typical
 * size of its component, since a value near zero carries the rounding errors of the larger ones that it came from.
 */
export function defaultJudge(expected: Samples, { components, isMixed, samples }: Part): Judge {
  if (!(expected instanceof Float32Array || expected instanceof Float64Array)) return () => false;
  let typical: readonly number[] | undefined;
  return (at, error) => {
    const own = Math.abs(expected[at]);
    if (isMixed && own < ALL_WHOLE && Number.isInteger(own) && Number.isInteger(samples[at])) return false;
    if (error <= DEFAULT_FRACTION * own) return true;
    typical ??= typicalSizes(expected, components);
    return error <= DEFAULT_FRACTION * own + DEFAULT_FRACTION * typical[at % components];
  };
}

/** A component that is zero throughout takes the smallest size of the others. If all are, only zero matches. */
function typicalSizes(expected: Float32Array | Float64Array, components: number): number[] {
  const sizes = Array.from({ length: components }, (_, component) => {
    const values = new Float64Array(expected.length / components);
    for (let at = 0; at < values.length; at++) values[at] = Math.abs(expected[at * components + component]);
    return medianSize(values);
  });
  const smallest = sizes.reduce((least, size) => (size > 0 && (size < least || least === 0) ? size : least), 0);
  return sizes.map((size) => size || smallest);
}

/** Each size counts once, so that neither outliers nor a background filled with one huge value can raise the median. */
function medianSize(sizes: Float64Array): number {
  let distinct = 0;
  for (const size of sizes.sort()) {
    if (size > 0 && Number.isFinite(size) && size !== sizes[distinct - 1]) sizes[distinct++] = size;
  }
  return distinct === 0 ? 0 : sizes[(distinct - 1) >> 1];
}
