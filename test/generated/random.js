// Seeded choices, the same on every machine.

import fc from "fast-check";

export class Random {
  #stream;

  constructor(seed) {
    this.seed = seed;
    this.#stream = [];
  }

  /** From 0 to `limit` - 1. */
  below(limit) {
    if (this.#stream.length === 0) {
      this.#stream = fc.sample(fc.noBias(fc.nat()), { seed: this.seed, numRuns: 512 });
      this.seed = this.#stream.pop();
    }
    return this.#stream.pop() % limit;
  }

  chance(percent) {
    return this.below(100) < percent;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  times(least, most, make) {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, index) => make(index));
  }
}

/** The seeds of a sweep: a few, or many under `DBUILD_TEST_SWEEP=full`. */
export function seeds(sample, full) {
  return Array.from({ length: process.env.DBUILD_TEST_SWEEP === "full" ? full : sample }, (_, index) => index + 1);
}
