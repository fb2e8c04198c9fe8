// The sequential target: one thread, and the same order of strands as in programs that diderotc built.

import { cpuFiles } from "../host/cpu.ts";
import type { Target } from "../target.ts";

export const sequential: Target = {
  name: "sequential",
  runtime: ["host", "cpu", "sequential"],
  generate: (program, options) => cpuFiles(program, options, { macro: "SEQUENTIAL", workers: false }),
};
