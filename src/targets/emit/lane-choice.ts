// Decides whether `update` runs in SIMD lanes, and says why not.

import { type Block, elementOf, forEachStatement, isLoop, isSequence, type Value, valuesOf } from "../../ir/code.ts";
import type { Program } from "../../ir/program.ts";
import { type CodegenOptions, runsInSteps } from "../target.ts";
import { calledFunctions, traitsOf } from "../traits.ts";
import { usualValues } from "./guards.ts";

/** Below this many operations, moving strands into lanes and out costs more than one step saves. */
const LEAST_WORK_PER_STEP = 60;
/** Beyond this many, vectors would take too much stack, and too long to compile. */
const MOST_OPERATIONS = 20_000;

/** What keeps a program off a faster path. `line` is 0 if no line is to blame, or if the IR came without lines. */
export interface Obstacle {
  readonly reason: string;
  readonly line: number;
}

/** Empty if the program runs in lanes. */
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
  for (const block of [...loops, ...calledFunctions(program, loops).map((index) => program.functions[index])]) {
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
