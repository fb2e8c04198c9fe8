// The sequential target: one thread, and the same order of strands as in programs that diderotc built.

import { cpuFiles } from "../cpu/index.ts";
import { runsInSteps, type Target } from "../target.ts";
import { traitsOf } from "../traits.ts";

/** Each strand's fate decides which runs next, and printed text shows that order. */
const ownObstacleToLanes: NonNullable<Target["ownObstacleToLanes"]> = (program, options) =>
  runsInSteps(program, options) && program.reordered && traitsOf(program).prints
    ? "strands print, and are born or die: the sequential target then runs them in diderotc's order"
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
