// The half of a program that is the same for every target: global code, the table, and a library's companions.

import type { Program } from "../../ir/program.ts";
import { globalCode } from "../emit/index.ts";
import type { CodegenOptions, GeneratedFile } from "../target.ts";
import { definitionsOf, headerOf } from "./header.ts";
import { descriptionOf } from "./json.ts";
import { libraryOf } from "./library.ts";
import type { TargetProfile } from "./profile.ts";
import { tableOf } from "./table.ts";

export type { TargetProfile };

const MAIN = "int main(int argc, char **argv) { return dd::runExecutable(dd::program, argc, argv); }\n";

export function descriptionFiles(program: Program, options: CodegenOptions, profile: TargetProfile): GeneratedFile[] {
  const library = options.kind === "executable" ? undefined : libraryOf(program, options, profile);
  const entries = library ? definitionsOf(library) : MAIN;
  const files: GeneratedFile[] = [
    { name: "global.cpp", role: "global", text: globalCode(program, options) },
    { name: "table.cpp", role: "global", text: `${tableOf(program, options, profile)}\n${entries}` },
  ];
  if (library) files.push({ name: "library.h", role: "header", text: headerOf(library, options.name) });
  if (library && options.json) {
    files.push({ name: "library.json", role: "json", text: descriptionOf(library, options.name, options.json) });
  }
  return files;
}
