// How a reduction over a sequence takes in one element after another.

import type { Builder } from "../../ir/builder.ts";
import type { Value } from "../../ir/code.ts";
import type { Reduction } from "../typed.ts";
import type { Scalars } from "./operands.ts";
import { choose, decompose, isExtreme, isNearOverflow, shifted } from "./range.ts";

export interface Accumulator {
  /** What the loop carries, before the first element. */
  readonly start: Scalars;
  add(carried: Scalars, element: Value): Scalars;
  result(carried: Scalars): Value;
}

/** With this factor on each term, no sum of finite terms overflows. */
export const SAFE_SUM_FACTOR = 2 ** -40;

function simple(b: Builder, op: "and" | "or" | "add" | "mul" | "min" | "max", start: Value): Accumulator {
  return { start: [start], add: ([total], element) => [b.op(op, total, element)], result: ([total]) => total };
}

/**
 * Kahan's sum: what each addition rounds away goes into the next, so the error does not grow with the count. Once the
 * total nears overflow, it and all later terms are scaled down. An infinite total stays on that path, where nothing is
 * subtracted from it.
 */
function compensatedSum(b: Builder, isMean: boolean): Accumulator {
  const [zero, safe] = [b.constant(0), b.constant(SAFE_SUM_FACTOR)];
  return {
    start: [zero, zero, b.constant(1), b.int(0)],
    add: ([total, lost, factor, count], element) => {
      const term = b.add(lost, b.mul(element, factor));
      const next = b.add(total, term);
      const scaled = [b.add(b.mul(total, safe), b.mul(element, safe)), zero, safe];
      const plain = [next, b.sub(term, b.sub(next, total)), factor];
      return [...choose(b, isNearOverflow(b, b.op("abs", next)), scaled, plain), b.add(count, b.int(1))];
    },
    result: ([total, , factor, count]) => b.div(isMean ? b.div(total, b.op("real", count)) : total, factor),
  };
}

/** Keeps the exponent apart whenever the product strays, since later factors may bring it back into range. */
function rangedProduct(b: Builder): Accumulator {
  const limit = 2 ** 30;
  return {
    start: [b.constant(1), b.int(0)],
    add: ([total, exponent], element) => {
      const next = b.mul(total, element);
      const [left, right] = [decompose(b, total), decompose(b, element)];
      const summed = b.add(exponent, b.add(left.exponent, right.exponent));
      const bounded = b.op("max", b.int(-limit), b.op("min", b.int(limit), summed));
      return choose(
        b,
        isExtreme(b, b.op("abs", next)),
        [b.mul(left.mantissa, right.mantissa), bounded],
        [next, exponent],
      );
    },
    result: ([total, exponent]) => shifted(b, total, exponent),
  };
}

export function accumulator(b: Builder, how: Reduction, isInt: boolean): Accumulator {
  const bound = 1n << BigInt(b.precision.intBits - 1);
  switch (how) {
    case "all":
      return simple(b, "and", b.constant(true));
    case "exists":
      return simple(b, "or", b.constant(false));
    case "max":
      return simple(b, "max", b.constant(isInt ? -bound : -Infinity));
    case "min":
      return simple(b, "min", b.constant(isInt ? bound - 1n : Infinity));
    case "sum":
      return isInt ? simple(b, "add", b.int(0)) : compensatedSum(b, false);
    case "mean":
      return compensatedSum(b, true);
    case "product":
      return isInt ? simple(b, "mul", b.int(1)) : rangedProduct(b);
  }
}
