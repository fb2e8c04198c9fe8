// The sequential target: one thread, and the same order of strands as in programs that diderotc built.

import { cpuFiles } from "../cpu/index.ts";
import { runsInSteps, type Target } from "../target.ts";

/** Lanes would not do where each strand's fate decides which runs next. */
const ownObstacleToLanes: NonNullable<Target["ownObstacleToLanes"]> = (program, options) =>
  runsInSteps(program, options) && program.reordered
    ? "the sequential target runs strands that are born or die in diderotc's order; the parallel target does not"
    : undefined;

export const sequential: Target = {
  name: "sequential",
  runtime: ["cpu", "cpu/sequential"],
  ownObstacleToLanes,
  generate(program, options) {
    const scalar = options.scalar || ownObstacleToLanes(program, options) !== undefined;
    return cpuFiles(program, { ...options, scalar }, { macro: "SEQUENTIAL", workers: false });
  },
};
