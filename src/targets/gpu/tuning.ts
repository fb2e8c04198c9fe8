// Which of the GPU runtime's fast paths suit a program. None of them changes a result.

import { type Block, forEachStatement, isLoop, type Statement, valuesOf } from "../../ir/code.ts";
import { supportOf } from "../../ir/kernels.ts";
import { allBlocks, type Program } from "../../ir/program.ts";
import { usualValues } from "../emit/guards.ts";
import { windowKey } from "../emit/probes/index.ts";
import { stateLayout } from "../layout.ts";
import { skipPlanOf } from "../skipping/index.ts";
import { methodsOf, statementsUsed, withCallees } from "../traits.ts";

/** With more state or code than this, the 64 registers of a kept window would push other values into memory. */
const MOST_STATE_BYTES = 128;
const MOST_VALUES = 1200;
/** An `update` method of up to so many values is light: the work around it takes as long. */
const MOST_LIGHT_VALUES = 300;

/** Whether there are queries, and one at a time, so that they can all keep their neighbours in the same place. */
export function sharesBatches(program: Program): boolean {
  const queries: Statement[] = [];
  for (const block of allBlocks(program)) {
    forEachStatement(block, (statement) => statement.op === "sphere" && queries.push(statement));
  }
  return queries.length > 0 && queries.every(({ blocks }) => !statementsUsed(program, blocks).has("sphere"));
}

/**
 * Whether a thread may take a strand from the queue while the rest of its warp goes on. That suits particles, which end
 * far apart. Rays are faster in step, since they then share branches and samples.
 */
export const suitsRefills = (program: Program): boolean => !program.grid && skipPlanOf(program).leap === undefined;

/** Whether an `update` outweighs the taking of strands from a queue. */
export function hasHeavyUpdate(program: Program): boolean {
  return withCallees(program, [program.entries.update]).flatMap(usualValues).length > MOST_LIGHT_VALUES;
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

/** The most taps on an axis of any probe in these blocks, or 0 if they have none. */
export function widestWindow(program: Program, blocks: readonly Block[]): number {
  const probes = withCallees(program, blocks).flatMap((block) =>
    [...valuesOf(block)].filter((value) => value.op === "probe"),
  );
  return probes.reduce((most, { kernel }) => Math.max(most, kernel === "nearest" ? 1 : 2 * supportOf(kernel)), 0);
}

/** Whether the terms of reductions can neither be cut short nor fail, so that they can be computed before they are asked for. */
export function hasQuietTerms(program: Program, hasBricks: boolean): boolean {
  if (hasBricks && widestWindow(program, program.terms) > 0) return false;
  const used = statementsUsed(program, program.terms);
  return !used.has("print") && !used.has("check") && !used.has("append") && !used.has("concat");
}

/** Whether a term reads a number of strands, or a global that changes between steps. */
export function termsSeeChanges(program: Program): boolean {
  const { globalStart, globalUpdate } = program.entries;
  const changing = new Set<number>();
  for (const block of [globalStart, globalUpdate].filter((block) => block !== undefined)) {
    forEachStatement(block, (statement) => statement.op === "set" && changing.add(statement.slot));
  }
  const read = withCallees(program, program.terms).flatMap((block) => [...valuesOf(block)]);
  return (
    statementsUsed(program, program.terms).has("count") ||
    read.some((value) => value.op === "global" && changing.has(value.slot))
  );
}

/**
 * The image whose samples a thread should keep from step to step: a scalar volume that `update` probes at one
 * position with a cubic kernel, and beside which it probes no other volume. Smaller windows are as quickly loaded again.
 */
export function keptImage(program: Program): number | undefined {
  const { create, update } = program.entries;
  const size = [create, ...methodsOf(program)].reduce((total, block) => total + usualValues(block).length, 0);
  const isSmall = size <= MOST_VALUES && stateLayout(program).bytes <= MOST_STATE_BYTES;
  if (!isSmall || program.realBits !== 32 || program.functions.length > 0) return undefined;

  const probes = [...valuesOf(update)]
    .filter((value) => value.op === "probe")
    .filter(({ image }) => program.images[image].dimension === 3);
  if (new Set(probes.map(windowKey)).size !== 1) return undefined;
  const { image, kernel } = probes[0];
  return kernel !== "nearest" && supportOf(kernel) === 2 && program.images[image].shape.length === 0
    ? image
    : undefined;
}

/** A limit on a thread's registers where NVIDIA's compiler would take so many that too few threads fit; else 0. */
export function registerLimit(program: Program, keepsWindow: boolean): number {
  if (keepsWindow) return 128;
  const isLight = program.functions.length === 0 && !hasHeavyUpdate(program);
  return isLight && program.realBits === 32 && sharesBatches(program) ? 64 : 0;
}
