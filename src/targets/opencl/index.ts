// The OpenCL target. The strand code is embedded as source, and compiled for the device when the program first runs.

import { deviceCode } from "../gpu/index.ts";
import type { Target } from "../target.ts";

/** Of the 1,024 bytes that every device allows a kernel's parameters. */
const PARAMETER_BYTES = 640;

export const opencl: Target = {
  name: "opencl",
  runtime: ["gpu/host", "gpu/host/opencl"],
  toolkit: "opencl",
  generate(program, options) {
    // Passing a parameter's address to a function would make each thread copy all the globals.
    const parameterBytes = program.functions.length > 0 ? 0 : PARAMETER_BYTES;
    const { strands, host } = deviceCode(program, options, { macro: "OPENCL", parameterBytes });
    return [{ name: "strand.cl", role: "opencl", text: `#include "gpu/kernels/toolkit.cl"\n${strands}` }, ...host];
  },
};
