// How far a slider reaches until the user says otherwise. Programs declare no ranges.

import type { Control, SliderRange } from "../protocol.ts";

/** About twice the initial value. */
export function defaultRange({ kind, initial = [] }: Control, isColor: boolean): SliderRange {
  const numbers = initial.map(Number).filter(Number.isFinite);
  const largest = Math.max(0, ...numbers.map(Math.abs));
  if (isColor && kind === "real" && largest <= 1) return [0, 1];
  const isSigned = numbers.some((number) => number < 0) || (kind === "real" && largest === 0);
  const least = kind === "count" ? 100 : 10;
  const reach = kind === "real" ? Number((2 * largest || 1).toPrecision(1)) : Math.max(2 * largest, least);
  return [isSigned ? -reach : 0, reach];
}

/** A power of ten, so that the slider's values are short. */
export function stepOf({ kind }: Control, span: number): number {
  return kind === "real" ? Number(`1e${Math.floor(Math.log10(span)) - 2}`) : 1;
}
