// The half of a program that is the same for every target: global code, the table, and a library's companions.

import type { Program } from "../../ir/program.ts";
import { globalCode } from "../emit/index.ts";
import type { CodegenOptions, GeneratedFile } from "../target.ts";
import { definitionsOf, headerOf } from "./header.ts";
import { descriptionOf } from "./json.ts";
import { libraryOf } from "./library.ts";
import type { HostProfile } from "./profile.ts";
import { tableOf } from "./table.ts";

export type { HostProfile };

const MAIN = "int main(int argc, char **argv) { return dd::runExecutable(argc, argv); }\n";

export function hostFiles(program: Program, options: CodegenOptions, profile: HostProfile): GeneratedFile[] {
  const library = options.kind === "executable" ? undefined : libraryOf(program, options, profile);
  const entries = library ? definitionsOf(library) : MAIN;
  const files: GeneratedFile[] = [
    { name: "global.cpp", role: "host", text: globalCode(program, options) },
    { name: "table.cpp", role: "host", text: `${tableOf(program, options, profile.tuning)}\n${entries}` },
  ];
  if (library) files.push({ name: "library.h", role: "header", text: headerOf(library, options.name) });
  if (library && options.json) {
    files.push({ name: "library.json", role: "json", text: descriptionOf(library, options.name, options.json) });
  }
  return files;
}
