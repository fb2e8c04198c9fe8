// The half of a program that is the same for every target: global code, the description, and a library's companions.

import type { Program } from "../../ir/program.ts";
import { cString } from "../c-string.ts";
import { globalCode } from "../emit/index.ts";
import type { CodegenOptions, GeneratedFile } from "../target.ts";
import { definitionsOf, headerOf } from "./header.ts";
import { descriptionOf } from "./json.ts";
import { libraryOf } from "./library.ts";
import type { TargetProfile } from "./profile.ts";
import { programDefinition } from "./program.ts";

export type { TargetProfile };

function mainDefinition({ mpi }: CodegenOptions): string {
  const front = mpi ? "runOnRanks" : "runExecutable";
  return `int main(int argc, char **argv) { return dd::${front}(dd::program, argc, argv); }\n`;
}

function moduleDefinition({ moduleVersion = "" }: CodegenOptions, { macro }: TargetProfile): string {
  const stamp = [macro.toLowerCase(), moduleVersion].map(cString).join(", ");
  return `#include "module/stamp.h"\nDD_DEFINE_MODULE(dd::program, ${stamp})\n`;
}

export function descriptionFiles(program: Program, options: CodegenOptions, profile: TargetProfile): GeneratedFile[] {
  const library = options.kind.endsWith("library") ? libraryOf(program, options, profile) : undefined;
  const entries = library
    ? definitionsOf(library)
    : options.kind === "module"
      ? moduleDefinition(options, profile)
      : mainDefinition(options);
  const files: GeneratedFile[] = [
    { name: "global.cpp", role: "global", text: globalCode(program, options) },
    { name: "description.cpp", role: "global", text: `${programDefinition(program, options, profile)}\n${entries}` },
  ];
  if (library) files.push({ name: "library.h", role: "header", text: headerOf(library, options.name) });
  if (library && options.json) {
    files.push({ name: "library.json", role: "json", text: descriptionOf(library, options.name, options.json) });
  }
  return files;
}
