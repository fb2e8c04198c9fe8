// Decides which parts of a program run in SIMD lanes, and says why `update` does not.

import {
  type Block,
  elementOf,
  forEachStatement,
  isLoop,
  isSequence,
  literalOf,
  type Value,
  valuesOf,
} from "../../ir/code.ts";
import { type Program, STATUS, slotTypes } from "../../ir/program.ts";
import { branchResults, choiceOf } from "../skipping/assumptions.ts";
import { type CodegenOptions, runsInSteps } from "../target.ts";
import { calledFunctions, methodsOf, statementsUsed, traitsOf, withCallees } from "../traits.ts";
import { usualValues } from "./guards.ts";

/** Below this many operations, moving strands into lanes and out costs more than one step saves. */
const LEAST_WORK_PER_STEP = 60;
/** Creation happens once, so it must do more to repay a file of its own. */
const LEAST_WORK_IN_CREATION = 150;
/** Beyond this many, vectors would take too much stack, and too long to compile. */
const MOST_OPERATIONS = 20_000;

/** Each scalar of the state takes a whole vector on the stack where strands are created in lanes. */
const MOST_CREATED_SCALARS = 256;

export interface LaneUse {
  readonly update: boolean;
  readonly creation: boolean;
  /** Whether every strand ends in its first step, and spends its whole life in lanes. */
  readonly isMap: boolean;
}

export const NO_LANES: LaneUse = { update: false, creation: false, isMap: false };

/** What keeps a program off a faster path. `line` is 0 if no line is to blame, or if the IR came without lines. */
export interface Obstacle {
  readonly reason: string;
  readonly line: number;
}

export function laneUseOf(program: Program, options: CodegenOptions): LaneUse {
  const update = obstaclesToLanes(program, options).length === 0;
  if (obstacleInOptions(program, options) || slotTypes(program.state).length > MOST_CREATED_SCALARS)
    return { ...NO_LANES, update };
  const isMap = update && suitsMap(program, options);
  return { update, creation: isMap || suitsCreation(program), isMap };
}

function suitsMap(program: Program, options: CodegenOptions): boolean {
  const { prints, allocates } = traitsOf(program);
  if (runsInSteps(program, options) || prints || allocates || program.terms.length > 0) return false;
  if (program.state.some(({ type }) => isSequence(type)) || !alwaysEnds(program.entries.update)) return false;
  return hasVectorForm(withCallees(program, [program.entries.create, ...methodsOf(program)]));
}

function alwaysEnds(update: Block): boolean {
  const branches = branchResults(update);
  const statuses = new Set([update.yields[0]]);
  for (const status of statuses) {
    const choice = choiceOf(branches, status);
    if (!choice && (literalOf(status) ?? STATUS.active) === STATUS.active) return false;
    for (const next of choice?.slice(1) ?? []) statuses.add(next);
  }
  return true;
}

/** A strand that is created in a lane has no text or scratch memory of its own yet. */
function suitsCreation(program: Program): boolean {
  const { create } = program.entries;
  const used = statementsUsed(program, [create]);
  if (used.has("append") || used.has("concat") || (traitsOf(program).prints && !traitsOf(program).quietCreation))
    return false;
  const blocks = withCallees(program, [create]);
  const work = blocks.flatMap(usualValues);
  const isHeavy = work.length >= LEAST_WORK_IN_CREATION || used.has("for") || work.some(({ op }) => op === "probe");
  return isHeavy && hasVectorForm(blocks);
}

function hasVectorForm(blocks: readonly Block[]): boolean {
  const values = blocks.flatMap((block) => [...valuesOf(block)]);
  return blocks.flatMap(usualValues).length <= MOST_OPERATIONS && values.flatMap(withoutVectorForm).length === 0;
}

/** Empty if `update` runs in lanes. */
export function obstaclesToLanes(program: Program, options: CodegenOptions): Obstacle[] {
  const asked = obstacleInOptions(program, options);
  if (asked) return [{ reason: asked, line: 0 }];
  const { update } = program.entries;
  const functions = calledFunctions(program, [update]).map((index) => program.functions[index]);
  const changed = update.yields.filter((value, index) => value !== update.params[index - 1]);
  const blocks = [{ ...update, yields: changed }, ...functions];
  const values = blocks.flatMap((block) => [...valuesOf(block)]);
  const work = blocks.flatMap(usualValues);
  const obstacles = [...sequencesInLoops(program, [update, ...functions]), ...values.flatMap(withoutVectorForm)];
  if (work.length > MOST_OPERATIONS) {
    const reason = `update has ${work.length} operations, most of all in this line, and lanes take up to ${MOST_OPERATIONS}`;
    obstacles.push({ reason, line: busiestLine(work) });
  }
  const { allocates, prints } = traitsOf(program);
  const isLight = work.length < LEAST_WORK_PER_STEP && !values.some(({ op }) => op === "probe");
  if (obstacles.length === 0 && isLight && (runsInSteps(program, options) || allocates || prints))
    return [{ reason: "a step does so little that this is the faster way", line: 0 }];
  return obstacles;
}

function obstacleInOptions(
  program: Program,
  { scalar, debugSource, narrowVectors }: CodegenOptions,
): string | undefined {
  if (scalar) return "--scalar turns lanes off";
  if (debugSource !== undefined) return "-g turns lanes off";
  // A lane is as wide as a real, and probes take the lanes four at a time.
  return program.realBits === 64 && narrowVectors ? "with --double, lanes need a processor with AVX2" : undefined;
}

/** Lanes could not reuse the scratch memory of sequences that are built in a loop. */
function sequencesInLoops(program: Program, blocks: readonly Block[]): Obstacle[] {
  const loops: Block[] = [];
  for (const block of blocks)
    forEachStatement(block, (statement) => isLoop(statement) && loops.push(...statement.blocks));
  const obstacles: Obstacle[] = [];
  for (const block of withCallees(program, loops)) {
    forEachStatement(block, ({ op, line }) => {
      if (op === "append" || op === "concat") obstacles.push({ reason: "a dynamic sequence is built in a loop", line });
    });
  }
  return obstacles;
}

function withoutVectorForm({ op, type, line }: Value): Obstacle[] {
  if (op === "pick" && (isSequence(type) || type === "strand"))
    return [{ reason: `a variable index chooses among ${type === "strand" ? "strands" : "dynamic sequences"}`, line }];
  if (!isSequence(type)) return [];
  const { scalar, width } = elementOf(type);
  if (scalar === "strand") return [{ reason: "strands are kept in a sequence", line }];
  return width === 0 ? [{ reason: "a sequence has empty elements", line }] : [];
}

function busiestLine(values: readonly Value[]): number {
  const counts = new Map<number, number>();
  for (const { line } of values) counts.set(line, (counts.get(line) ?? 0) + 1);
  return [...counts].reduce((most, entry) => (entry[1] > most[1] ? entry : most))[0];
}
