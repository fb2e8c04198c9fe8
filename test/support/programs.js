// Builds a Diderot program in a temporary folder with `dbuild compile`, and runs it.

import { readFileSync } from "node:fs";
import { project } from "./dbuild.js";

/** The text of a program in `test/runtime/programs`. */
export const example = (name) => readFileSync(new URL(`../runtime/programs/${name}.diderot`, import.meta.url), "utf8");

/** For building and running under sanitizers. A finding ends the program with a status that no test expects. */
export function sanitizerEnv(sanitizers) {
  const options = "halt_on_error=1:abort_on_error=1";
  return {
    DBUILD_CXXFLAGS: `-O1 -fsanitize=${sanitizers} -fno-sanitize-recover=all`,
    ASAN_OPTIONS: options,
    UBSAN_OPTIONS: options,
    TSAN_OPTIONS: options,
  };
}

export function scratch(t, files, env) {
  const folder = project(t, files, env);
  return {
    path: (name) => folder.path(name),
    write: (more) => folder.write(more),
    run: (args = [], options = {}) => folder.exec(["./program", ...args], options),
    shell: (command, options) => folder.exec(["sh", "-c", command], options),
    async compile(args) {
      const { status, stderr } = await folder.diderotc(args);
      if (status !== 0) throw new Error(`diderotc ${args.join(" ")} failed:\n${stderr}`);
    },
  };
}

/** Gives the folder of the executable `program`. */
export async function build(t, source, { target = "parallel", flags = [], files = {}, env } = {}) {
  const folder = scratch(t, { "program.diderot": source, ...files }, env);
  await folder.compile(["--exec", `--target=${target}`, ...flags, "program.diderot"]);
  return folder;
}
