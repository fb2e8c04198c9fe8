// An array's values, once they are fetched.

import type { ArrayInfo, Slice } from "../protocol.ts";
import { wordOfReal } from "../words.ts";
import { fetchSamples, type Samples } from "./api.ts";

export type Numbers = Exclude<Samples, BigInt64Array>;

export class Values {
  readonly components: number;
  readonly count: number;
  /** For drawing, where a 64-bit int may be rounded. */
  readonly numbers: Numbers;

  static async fetch(array: ArrayInfo, slice?: Slice): Promise<Values> {
    return new Values(array, await fetchSamples(array, slice));
  }

  private constructor(
    readonly array: ArrayInfo,
    private readonly samples: Samples,
  ) {
    this.components = array.components;
    this.count = samples.length / array.components;
    this.numbers = samples instanceof BigInt64Array ? Float64Array.from(samples, Number) : samples;
  }

  /** One number for a value: a component, or else its length. */
  scalarAt(index: number, component?: number): number {
    const { numbers, components } = this;
    if (components === 1 || component !== undefined) return numbers[index * components + (component ?? 0)];
    let squares = 0;
    for (let at = index * components; at < (index + 1) * components; at++) squares += numbers[at] ** 2;
    return Math.sqrt(squares);
  }

  /** With all the digits that tell it from its neighbours. */
  format(index: number): string {
    const { sample, components } = this.array;
    const words = Array.from({ length: components }, (_, component) => {
      const value = this.samples[index * components + component];
      if (sample === "bool") return String(value !== 0);
      return sample.startsWith("f") ? wordOfReal(Number(value), sample === "f32" ? 32 : 64) : String(value);
    });
    return components === 1 ? words[0] : `[${words.join(", ")}]`;
  }
}
