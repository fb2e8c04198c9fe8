// The parallel target: threads, with results that do not depend on their number.

import { cpuFiles } from "../host/cpu.ts";
import type { Target } from "../target.ts";

export const parallel: Target = {
  name: "parallel",
  runtime: ["host", "cpu", "parallel"],
  generate: (program, options) => cpuFiles(program, options, { macro: "PARALLEL", workers: true }),
};
