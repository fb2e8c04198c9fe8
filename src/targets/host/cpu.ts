// The files of a program whose strands run on the host itself. Both CPU targets get the same strand code.

import type { Program } from "../../ir/program.ts";
import { type Dialect, laneCode, strandCode } from "../emit/index.ts";
import type { CodegenOptions, GeneratedFile } from "../target.ts";
import { type HostProfile, hostFiles } from "./index.ts";

const CPU: Dialect = { folder: "cpu", device: "cpu" };

export function cpuFiles(
  program: Program,
  options: CodegenOptions,
  profile: Pick<HostProfile, "macro" | "workers">,
): GeneratedFile[] {
  const lanes = laneCode(program, options, CPU);
  const kernels = lanes
    ? { "strand.cpp": lanes.update, "lives.cpp": lanes.rest }
    : { "strand.cpp": strandCode(program, options, CPU) };
  return [
    ...Object.entries(kernels).map(([name, text]): GeneratedFile => ({ name, role: "kernel", text })),
    ...hostFiles(program, options, { ...profile, devices: false, tuning: [] }),
  ];
}
