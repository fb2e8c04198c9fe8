// The files of a program whose strands run on the host itself. Both CPU targets get the same strand code.

import type { Program } from "../../ir/program.ts";
import { strandCode } from "../emit/index.ts";
import type { CodegenOptions, GeneratedFile } from "../target.ts";
import { type HostProfile, hostFiles } from "./index.ts";

export function cpuFiles(
  program: Program,
  options: CodegenOptions,
  profile: Pick<HostProfile, "macro" | "workers">,
): GeneratedFile[] {
  return [
    { name: "strand.cpp", role: "kernel", text: strandCode(program, options, { folder: "cpu", device: "cpu" }) },
    ...hostFiles(program, options, { ...profile, devices: false, tuning: [] }),
  ];
}
