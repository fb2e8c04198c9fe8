// Chooses the multiplications that are fused with an addition. Left to the C compiler, the choice could differ between
// two copies that it makes of the same code, and a strand's result would depend on which copy ran it.

import { type Block, forEachStatement, type Value } from "../../ir/code.ts";
import type { Operation } from "./tables.ts";

export function countUses(block: Block, values: ReadonlySet<Value>): Map<Value, number> {
  const uses = new Map<Value, number>();
  const count = (used: readonly Value[]): void => {
    for (const value of used) uses.set(value, (uses.get(value) ?? 0) + 1);
  };
  for (const { args } of values) count(args);
  count(block.yields);
  forEachStatement(block, ({ args, blocks }) => count([...args, ...blocks.flatMap(({ yields }) => yields)]));
  return uses;
}

/** For each sum or difference that is fused: which of its operands is the product. */
export function chooseFusions(block: Block, values: ReadonlySet<Value>): Map<Value, number> {
  const uses = countUses(block, values);
  const fusions = new Map<Value, number>();
  for (const value of values) {
    if (value.type !== "real" || (value.op !== "add" && value.op !== "sub") || cancels(value)) continue;
    // A product that is also used rounded must be the same number in both places.
    const product = value.args.findLastIndex((arg) => arg.op === "mul" && uses.get(arg) === 1);
    if (product >= 0) fusions.set(value, product);
  }
  return fusions;
}

/** `a*b - b*a` stays exactly zero, as in the cross product of a vector with itself. */
function cancels({ args: [left, right] }: Value): boolean {
  return left.op === "mul" && right.op === "mul" && left.args[0] === right.args[1] && left.args[1] === right.args[0];
}

/** A fused sum or difference as an operation on its two factors and its other operand. */
export function fused(value: Value, product: number): Operation {
  const minus = (operand: number): string => (value.op === "sub" && operand === 1 ? "-" : "");
  return {
    value,
    operands: [...value.args[product].args, value.args[1 - product]],
    spell: ([left, right, other]) => `dd_fma(${minus(product)}${left}, ${right}, ${minus(1 - product)}${other})`,
  };
}
