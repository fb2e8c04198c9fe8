// Finds the comparisons whose outcome depends only on one probe's value and on numbers that all strands share.
// The runtime can decide such a comparison for a whole range of values (`runtime/core/thresholds.cpp`).

import { literalOf, type Value, type ValueOf } from "../../ir/code.ts";

const LONGEST_CHAIN = 12;
const UNARY = ["neg", "abs"] as const;
const BINARY = ["add", "sub", "mul", "div", "min", "max", "lt", "le"] as const;

/** A constant or a global. */
export type Shared = ValueOf<"const" | "global">;

/** One operation on the way from the probe to the comparison, which is the last link. */
export interface Link {
  readonly op: (typeof UNARY)[number] | (typeof BINARY)[number];
  /** The operand that does not come from the probe. */
  readonly shared?: Shared;
  readonly sharedIsFirst: boolean;
}

export interface Comparison {
  readonly condition: Value;
  readonly probe: ValueOf<"probe">;
  readonly links: readonly Link[];
}

const isShared = (value: Value): value is Shared => value.op === "const" || value.op === "global";

function linkOf({ op, args }: Value): Link | undefined {
  const unary = UNARY.find((name) => name === op);
  if (unary) return { op: unary, sharedIsFirst: false };
  const [binary, shared] = [BINARY.find((name) => name === op), args.find(isShared)];
  const sharedIsFirst = shared === args[0];
  return binary && shared && !(binary === "div" && sharedIsFirst) ? { op: binary, shared, sharedIsFirst } : undefined;
}

export function comparisonOf(condition: Value): Comparison | undefined {
  if (condition.op !== "lt" && condition.op !== "le") return undefined;
  const links: Link[] = [];
  for (let value: Value = condition; links.length <= LONGEST_CHAIN; ) {
    if (value.op === "probe") return { condition, probe: value, links };
    const link = linkOf(value);
    if (!link) break;
    links.unshift(link);
    value = value.args[Number(link.sharedIsFirst)];
  }
  return undefined;
}

/** A guess at the outcome for very low values, as air has in a scan. It takes every global to be positive. */
export function outcomeInAir({ links }: Comparison): boolean {
  let isLow = true;
  for (const { op, shared, sharedIsFirst } of links) {
    const isNegativeFactor = (op === "mul" || op === "div") && shared !== undefined && Number(literalOf(shared)) < 0;
    if (op === "abs") isLow = false;
    else if (op === "neg" || (op === "sub" && sharedIsFirst) || isNegativeFactor) isLow = !isLow;
  }
  return isLow !== links[links.length - 1].sharedIsFirst;
}
