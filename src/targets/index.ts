// The registry of targets.

import { cuda } from "./cuda/index.ts";
import { opencl } from "./opencl/index.ts";
import { parallel } from "./parallel/index.ts";
import { sequential } from "./sequential/index.ts";
import type { Target } from "./target.ts";

export const TARGETS: Record<string, Target> = {
  sequential,
  parallel,
  cuda,
  opencl,
};
