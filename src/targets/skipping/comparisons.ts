// Finds the comparisons whose outcome depends only on one probe's value and on numbers that all strands share.
// The runtime can decide such a comparison for a whole range of values (`runtime/core/thresholds.cpp`).

import { literalOf, type Value, type ValueOf } from "../../ir/code.ts";

const LONGEST_CHAIN = 16;
const UNARY = ["neg", "abs"] as const;
const BINARY = ["add", "sub", "mul", "div", "min", "max", "lt", "le", "eq"] as const;

/** A constant or a global. */
export type Shared = ValueOf<"const" | "global">;

/** One operation on the way from the probe to the comparison, which is the last link. */
export interface Link {
  /** `unless` passes the value on if a global is false, as a guard against extreme inputs does. */
  readonly op: (typeof UNARY)[number] | (typeof BINARY)[number] | "unless";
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

/** The operand and the constant of `select(operand <= constant, constant, _)`, or of the same with `>=`. */
function limitOf({ op, args }: Value, isUpper: boolean): readonly [Value, Shared] | undefined {
  if (op !== "select" || args[0].op !== "le") return undefined;
  const [operand, limit] = isUpper ? args[0].args.toReversed() : args[0].args;
  return limit.op === "const" && limit === args[1] ? [operand, limit] : undefined;
}

/** Lowering writes `clamp` as two selects. With its limits in order, those are a `min` and a `max`. */
function clampOf(value: Value): { readonly operand: Value; readonly links: Link[] } | undefined {
  const lower = limitOf(value, false);
  const upper = lower && limitOf(value.args[2], true);
  if (!lower || !upper || upper[0] !== lower[0] || value.args[2].args[2] !== lower[0]) return undefined;
  const links: Link[] = [
    { op: "min", shared: upper[1], sharedIsFirst: false },
    { op: "max", shared: lower[1], sharedIsFirst: false },
  ];
  return Number(literalOf(lower[1])) <= Number(literalOf(upper[1])) ? { operand: lower[0], links } : undefined;
}

export function comparisonOf(condition: Value): Comparison | undefined {
  if (!["lt", "le", "eq"].includes(condition.op) || condition.args[0].type !== "real") return undefined;
  const links: Link[] = [];
  for (let value: Value = condition; links.length <= LONGEST_CHAIN; ) {
    if (value.op === "probe") return { condition, probe: value, links };
    const clamp = clampOf(value);
    if (clamp) {
      links.unshift(...clamp.links);
      value = clamp.operand;
      continue;
    }
    if (value.op === "select" && value.args[0].op === "global") {
      links.unshift({ op: "unless", shared: value.args[0], sharedIsFirst: false });
      value = value.args[2];
      continue;
    }
    const link = linkOf(value);
    if (!link) break;
    links.unshift(link);
    value = value.args[Number(link.sharedIsFirst)];
  }
  return undefined;
}

/** A guess at the outcome for very low values, as air has in a scan. It takes every global to be positive. */
export function outcomeInAir({ links }: Comparison): boolean {
  const last = links[links.length - 1];
  if (last.op === "eq") return last.shared !== undefined && literalOf(last.shared) === 0;
  let isLow = true;
  for (const [at, { op, shared, sharedIsFirst }] of links.entries()) {
    const isNegativeFactor = (op === "mul" || op === "div") && shared !== undefined && Number(literalOf(shared)) < 0;
    // Air is near zero in a signed image, but far from any level that has been subtracted.
    if (op === "abs") isLow = at === 0;
    else if (op === "neg" || (op === "sub" && sharedIsFirst) || isNegativeFactor) isLow = !isLow;
  }
  return isLow !== last.sharedIsFirst;
}
