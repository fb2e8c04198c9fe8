// Which of the GPU runtime's fast paths suit a program. None of them changes a result.

import { type Block, forEachStatement, isLoop, type Statement, valuesOf } from "../../ir/code.ts";
import { allBlocks, type Program } from "../../ir/program.ts";
import { usualValues } from "../emit/guards.ts";
import { calledFunctions, methodsOf, statementsUsed } from "../traits.ts";

/** An `update` method of up to so many values does little but wait for its neighbours. */
const MOST_LIGHT_VALUES = 300;

/** Whether there are queries, and one at a time, so that they can all keep their neighbours in the same place. */
export function sharesBatches(program: Program): boolean {
  const queries: Statement[] = [];
  for (const block of allBlocks(program)) {
    forEachStatement(block, (statement) => statement.op === "sphere" && queries.push(statement));
  }
  return queries.length > 0 && queries.every(({ blocks }) => !statementsUsed(program, blocks).has("sphere"));
}

/** Whether a strand may have more than one child in a step. */
export function spawnsSeveral(program: Program): boolean {
  const mostIn = ({ body }: Block): number => body.reduce((total, statement) => total + mostOf(statement), 0);
  const mostOf = (statement: Statement): number => {
    const inner = Math.max(0, ...statement.blocks.map(mostIn));
    return statement.op === "new" ? 1 : isLoop(statement) ? 2 * inner : inner;
  };
  return methodsOf(program).reduce((total, method) => total + mostIn(method), 0) > 1;
}

/** Whether the terms of reductions neither print, fail nor allocate, so that they can be computed before they are asked for. */
export function hasQuietTerms(program: Program): boolean {
  const used = statementsUsed(program, program.terms);
  return !used.has("print") && !used.has("check") && !used.has("append") && !used.has("concat");
}

/** Whether a term reads a number of strands, or a global that changes between steps. */
export function termsSeeChanges(program: Program): boolean {
  const withCallees = (blocks: readonly Block[]): Block[] => [
    ...blocks,
    ...calledFunctions(program, blocks).map((index) => program.functions[index]),
  ];
  const { globalStart, globalUpdate } = program.entries;
  const changing = new Set<number>();
  for (const block of [globalStart, globalUpdate].filter((block) => block !== undefined)) {
    forEachStatement(block, (statement) => statement.op === "set" && changing.add(statement.slot));
  }
  const read = withCallees(program.terms).flatMap((block) => [...valuesOf(block)]);
  return (
    statementsUsed(program, program.terms).has("count") ||
    read.some((value) => value.op === "global" && changing.has(value.slot))
  );
}

/** A limit on a thread's registers where NVIDIA's compiler would take so many that too few threads fit; else 0. */
export function registerLimit(program: Program, keepsWindow: boolean): number {
  if (keepsWindow) return 128;
  const isLight = program.functions.length === 0 && usualValues(program.entries.update).length <= MOST_LIGHT_VALUES;
  return isLight && program.realBits === 32 && sharesBatches(program) ? 64 : 0;
}
