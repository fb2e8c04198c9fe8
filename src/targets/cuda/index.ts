// The CUDA target. nvcc compiles the strand code alone, into a fat binary that the runtime loads.

import { deviceCode } from "../gpu/index.ts";
import type { Target } from "../target.ts";

/** Of the 4,096 bytes that a kernel's parameters may have. */
const PARAMETER_BYTES = 3072;

export const cuda: Target = {
  name: "cuda",
  runtime: ["gpu/host", "gpu/host/cuda"],
  toolkit: "cuda",
  generate(program, options) {
    const { strands, host } = deviceCode(program, options, { macro: "CUDA", parameterBytes: PARAMETER_BYTES });
    return [{ name: "strand.cu", role: "cuda", text: strands }, ...host];
  },
};
