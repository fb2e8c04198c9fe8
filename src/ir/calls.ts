// Which functions call which.

import { type Block, forEachStatement, type Statement } from "./code.ts";
import type { Program } from "./program.ts";

/** The callee of each call in the block, in order, among the calls that count. */
export function callsIn(block: Block, counts: (call: Statement) => boolean = () => true): number[] {
  const callees: number[] = [];
  forEachStatement(block, (statement) => {
    if (statement.op === "call" && counts(statement)) callees.push(statement.callee);
  });
  return callees;
}

/** The functions that the blocks reach, each after those that it calls. The order ignores their present numbers. */
export function calleesFirst(
  program: Program,
  blocks: readonly Block[],
  counts?: (call: Statement) => boolean,
): number[] {
  const ordered = new Set<number>();
  const pending = blocks.flatMap((block) => callsIn(block, counts)).reverse();
  for (let index = pending.pop(); index !== undefined; index = pending.pop()) {
    if (ordered.has(index)) continue;
    const waiting = callsIn(program.functions[index], counts).filter((callee) => !ordered.has(callee));
    if (waiting.length === 0) ordered.add(index);
    else pending.push(index, ...new Set(waiting.reverse()));
  }
  return [...ordered];
}
