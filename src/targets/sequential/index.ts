// The sequential target: one thread, and the same order of strands as in programs that diderotc built.

import { cpuFiles } from "../cpu/index.ts";
import { runsInSteps, type Target } from "../target.ts";

export const sequential: Target = {
  name: "sequential",
  runtime: ["cpu", "cpu/sequential"],
  generate(program, options) {
    // Lanes would not do where each strand's fate decides which runs next.
    const isListed = runsInSteps(program, options) && program.reordered;
    const scalar = options.scalar || isListed;
    return cpuFiles(program, { ...options, scalar }, { macro: "SEQUENTIAL", workers: false });
  },
};
