// The runtime's object that carries the DICOM decoder (runtime/dicom-decoder). Without GDCM it carries nothing.

import type { Action } from "../src/engine/actions/action.ts";
import type { Cxx } from "../src/toolchain/cxx.ts";
import type { Gdcm } from "../src/toolchain/gdcm.ts";
import { commonFlags, OBJECT } from "./cxx.ts";
import { RUNTIME_MOUNT } from "./device.ts";

const DECODER = "decoder";
const FOLDER = "runtime/dicom-decoder";

export function dicomDecoderAction(cxx: Cxx, gdcm: Gdcm | null): Action {
  const compile = (args: readonly string[]) => ({ tool: cxx.compiler, args: ["-Iruntime", "-pipe", ...args] });
  const embed = (macros: readonly string[]) =>
    compile([...commonFlags(cxx), ...macros, "-c", `${FOLDER}/embed.cpp`, "-o", OBJECT]);
  // It spends its time in GDCM, so it is not optimised. The user's flags stay out, since it must match GDCM's own build.
  const link = ({ includeFolder, linkFlags }: Gdcm) =>
    compile([
      ...["-std=c++17", "-s", "-isystem", includeFolder, `${FOLDER}/decoder.cpp`],
      ...[...cxx.linkerFlags, ...linkFlags, "-o", DECODER],
    ]);
  const commands = gdcm ? [link(gdcm), embed([`-DDD_DICOM_DECODER="${DECODER}"`])] : [embed([])];
  return {
    label: { stage: "runtime", part: "dicom-decoder" },
    work: { commands, mounts: RUNTIME_MOUNT },
    inputs: {},
    outputs: [OBJECT],
    chainMs: gdcm ? 5000 : 100,
    exclusive: true,
  };
}
