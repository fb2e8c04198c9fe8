// The files of a program whose strands run on the host itself. Both CPU targets get the same strand code.

import type { Program } from "../../ir/program.ts";
import { descriptionFiles, type TargetProfile } from "../description/index.ts";
import { cpuCode, type Dialect } from "../emit/index.ts";
import { laneUseOf } from "../emit/lane-choice.ts";
import { type CodegenOptions, type GeneratedFile, runsInSteps } from "../target.ts";

const CPU: Dialect = { folder: "include/cpu", device: "cpu" };

export function cpuFiles(
  program: Program,
  options: CodegenOptions,
  profile: Pick<TargetProfile, "macro" | "workers">,
): GeneratedFile[] {
  const lanes = laneUseOf(program, options);
  const strands = cpuCode(program, options, CPU, lanes);
  const role = lanes.update && !runsInSteps(program, options) ? "lanes" : "strand";
  return [
    ...Object.entries(strands).map(([name, text]): GeneratedFile => ({ name, role, text })),
    ...descriptionFiles(program, options, { ...profile, devices: false, tuning: [] }),
  ];
}
