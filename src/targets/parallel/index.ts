// The parallel target: threads, with results that do not depend on their number.

import { cpuFiles } from "../cpu/index.ts";
import type { Target } from "../target.ts";

export const parallel: Target = {
  name: "parallel",
  runtime: ["cpu", "cpu/parallel"],
  generate: (program, options) => cpuFiles(program, options, { macro: "PARALLEL", workers: true }),
};
