// Says how a program's strands will run, and what keeps them off each faster path.

import { type Block, forEachStatement, type Value, valuesOf } from "../ir/code.ts";
import type { Program } from "../ir/program.ts";
import { type Obstacle, obstaclesToLanes } from "./emit/lane-choice.ts";
import { isBounded, skipPlanOf } from "./skipping/index.ts";
import { flagAgainstSkipping, skippingOf } from "./skipping/uses.ts";
import { type CodegenOptions, runsInSteps, type Target } from "./target.ts";
import { methodsOf, withCallees } from "./traits.ts";

export interface Path {
  readonly name: string;
  /** What the program gets. */
  readonly outcome: string;
  /** Empty if that is the fast way. */
  readonly obstacles: readonly Obstacle[];
}

export function pathsOf(program: Program, options: CodegenOptions, target: Target): Path[] {
  const paths = [pace(program, options), ...(target.toolkit ? [] : [lanes(program, options, target)])];
  paths.push(...emptySpace(program, options, target));
  return paths.map((path) => ({ ...path, obstacles: distinct(path.obstacles) }));
}

function lanes(program: Program, options: CodegenOptions, target: Target): Path {
  const reason = target.ownObstacleToLanes?.(program, options);
  const obstacles = [...obstaclesToLanes(program, options), ...(reason ? [{ reason, line: 0 }] : [])];
  const outcome = obstacles.length === 0 ? "yes, a strand in each SIMD lane" : "no, one strand at a time";
  return { name: "lanes", outcome, obstacles };
}

/** Nothing, for a program that probes no image whose empty space could be mapped. */
function emptySpace(program: Program, options: CodegenOptions, target: Target): Path[] {
  const name = "skips empty space";
  const probes = strandBlocks(program)
    .flatMap((block) => [...valuesOf(block)])
    .filter((value) => value.op === "probe" && isBounded(program, value));
  if (probes.length === 0) return [];
  const skipping = skippingOf(program, options, target.toolkit ? "gpu" : "cpu");
  if (skipping.leap) return [{ name, outcome: "yes, strands leap across it", obstacles: [] }];
  if (skipping.probes.size > 0) return [{ name, outcome: "yes, one probe at a time", obstacles: [] }];
  const flag = flagAgainstSkipping(options);
  const planned = new Set<Value>(skipPlanOf(program).ruleOf.keys());
  const reasonFor = (probe: Value): string =>
    planned.has(probe)
      ? "skipping this probe would cost more than it saves"
      : "a probe's value is needed on both sides of any threshold";
  const obstacles = flag
    ? [{ reason: `${flag} turns skipping off`, line: 0 }]
    : probes.map((probe) => ({ reason: reasonFor(probe), line: probe.line }));
  return [{ name, outcome: "no", obstacles }];
}

function strandBlocks(program: Program): Block[] {
  return withCallees(program, [program.entries.create, ...methodsOf(program)]);
}

const NEEDS_STEPS: Readonly<Record<string, string>> = {
  sphere: "a query reads other strands",
  new: "strands make new ones",
  count: "strands are counted",
};

function pace(program: Program, options: CodegenOptions): Path {
  const name = "independent strands";
  if (!runsInSteps(program, options)) return { name, outcome: "yes, each runs to its end by itself", obstacles: [] };
  const obstacles: Obstacle[] = options.forceBsp ? [{ reason: "--force-bsp asks for that", line: 0 }] : [];
  for (const block of strandBlocks(program)) {
    forEachStatement(block, ({ op, line }) => op in NEEDS_STEPS && obstacles.push({ reason: NEEDS_STEPS[op], line }));
  }
  const { globalUpdate } = program.entries;
  if (globalUpdate) obstacles.push({ reason: "global code runs after each step", line: firstLine(globalUpdate) });
  return { name, outcome: "no, all wait for each other after each step", obstacles };
}

const firstLine = ({ body }: Block): number => body.find(({ line }) => line > 0)?.line ?? 0;

/** In the order of their lines. An obstacle without a line is left out if another has its reason. */
function distinct(obstacles: readonly Obstacle[]): Obstacle[] {
  const located = new Set(obstacles.filter(({ line }) => line > 0).map(({ reason }) => reason));
  const kept = obstacles.filter(({ line, reason }) => line > 0 || !located.has(reason));
  return [...new Map(kept.map((obstacle) => [`${obstacle.line} ${obstacle.reason}`, obstacle])).values()].sort(
    (a, b) => a.line - b.line,
  );
}
