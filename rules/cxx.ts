// The actions that call the C++ compiler and the linker. The headers and libraries that they read join their keys.

import { readFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Action, Input, Label, Processes } from "../src/engine/action.ts";
import type { Cxx } from "../src/toolchain/cxx.ts";
import { parseDepfile, parseLinkerDepfile, shadowsOf } from "../src/toolchain/depfile.ts";

export const OBJECT = "object.o";
export const PRODUCT = "product";
export const DEPFILE = "files.d";

type Mounts = Readonly<Record<string, string>>;

export interface Compile {
  readonly label: Label;
  /** One of `inputs`, or a path through one of `mounts`. */
  readonly source: string;
  readonly inputs?: Readonly<Record<string, Input>>;
  readonly mounts?: Mounts;
  /** Absolute, or paths through `mounts`. */
  readonly includeFolders: readonly string[];
  readonly flags: readonly string[];
}

/** What the runtime and generated code are both compiled with. */
export function commonFlags({ family }: Cxx): string[] {
  // A "unique" symbol could not be made local to a static library. Clang's own limit on nesting is below the language's.
  const own = family === "gcc" ? ["-fno-gnu-unique"] : family === "clang" ? ["-fbracket-depth=2048"] : [];
  return ["-std=c++17", "-fPIC", "-fvisibility=hidden", "-fno-math-errno", "-pthread", ...own];
}

/** Its output is `OBJECT`. */
export function compileAction(
  cxx: Cxx,
  { label, source, inputs = {}, mounts = {}, includeFolders, flags }: Compile,
): Action {
  const args = [
    ...flags,
    ...includeFolders.map((folder) => `-I${folder}`),
    ...cxx.flags,
    // Headers keep the names under which they were found, so that the places that shadow them can be worked out.
    ...(cxx.family === "gcc" ? ["-fno-canonical-system-headers"] : []),
    // The scratch folder goes by a name that is the same every time, and debug information calls it ".".
    "-fdebug-prefix-map=/proc/self/cwd=.",
    ...["-pipe", "-MD", "-MF", DEPFILE, "-c", source, "-o", OBJECT],
  ];
  const discover = discoverHeaders(mounts, [...includeFolders, ...cxx.includeFolders]);
  const work = { commands: [{ tool: cxx.compiler, args }], env: { PWD: "/proc/self/cwd" }, mounts, discover };
  return { label, work, inputs, outputs: [OBJECT] };
}

export function discoverHeaders(mounts: Mounts, folders: readonly string[]): Processes["discover"] {
  return (scratch) => withShadows(parseDepfile(readFileSync(join(scratch, DEPFILE), "utf8")), folders, mounts, scratch);
}

export interface Link {
  readonly label: Label;
  /** They are given to the linker in this order. */
  readonly inputs: Readonly<Record<string, Input>>;
  readonly mounts?: Mounts;
  /** They follow the inputs, so libraries go here. */
  readonly flags: readonly string[];
}

/** Its output is `PRODUCT`. */
export function linkAction(cxx: Cxx, { label, inputs, mounts = {}, flags }: Link): Action {
  const { linker } = cxx;
  const depfile = linker.writesDepfile ? [`-Wl,--dependency-file=${DEPFILE}`] : [];
  const args = [...linker.flags, ...depfile, ...cxx.flags, ...Object.keys(inputs), ...flags, "-o", PRODUCT];
  const folders = [
    ...flags.filter((flag) => flag.startsWith("-L")).map((flag) => flag.slice(2)),
    ...cxx.libraryFolders,
  ];
  const discover = (scratch: string): string[] => {
    // Of an old linker, all that is known is where it looked for the libraries that were named.
    const named = flags.filter((flag) => flag.startsWith("-l")).map((flag) => `lib${flag.slice(2)}`);
    const read = linker.writesDepfile
      ? parseLinkerDepfile(readFileSync(join(scratch, DEPFILE), "utf8"))
      : folders.flatMap((folder) => named.flatMap((name) => [`${folder}/${name}.so`, `${folder}/${name}.a`]));
    return withShadows(read, folders, mounts, scratch);
  };
  return {
    label,
    work: { commands: [{ tool: cxx.compiler, args }], mounts, discover },
    inputs,
    outputs: [PRODUCT],
    facts: { "tool ld": linker.tool.fingerprint },
  };
}

/** Leaves out what lies in the scratch folder, which is declared or temporary. */
function withShadows(read: readonly string[], folders: readonly string[], mounts: Mounts, scratch: string): string[] {
  const isOutside = (path: string): boolean =>
    isAbsolute(path)
      ? !path.startsWith(dirname(scratch))
      : Object.keys(mounts).some((name) => path.startsWith(`${name}/`));
  const found = read.filter(isOutside);
  return [...found, ...shadowsOf(found, folders).filter(isOutside)];
}
