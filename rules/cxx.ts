// The actions that call the C++ compiler and the linker. The headers and libraries that they read join their keys.

import { existsSync, readFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Action, Discovery, Input, Label, Processes } from "../src/engine/action.ts";
import type { Cxx } from "../src/toolchain/cxx.ts";
import {
  parseDepfile,
  parseLinkerDepfile,
  placesTried,
  type Readings,
  searchOrder,
  shadowsOf,
} from "../src/toolchain/depfile.ts";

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
  const discover = discoverHeaders(source, mounts, searchOrder(flags, includeFolders, cxx.includeFolders));
  const work = { commands: [{ tool: cxx.compiler, args }], env: { PWD: "/proc/self/cwd" }, mounts, discover };
  return { label, work, inputs, outputs: [OBJECT] };
}

export function discoverHeaders(source: string, mounts: Mounts, folders: readonly string[]): Processes["discover"] {
  return (scratch) => {
    const depfile = depfileIn(scratch);
    // A compiler that misses a header writes no list. The header may come to any of the folders.
    if (depfile === undefined) return { read: [], sought: [dirname(source), ...folders].map((folder) => `${folder}/`) };
    const { read, sought } = withShadows(parseDepfile(depfile), folders, mounts, scratch);
    // The system's headers are too many to read again after each compile.
    const own = read.filter((name) => !isAbsolute(name) || name === source);
    const tried = own.flatMap((name) => placesTried(name, textOf(inScratch(scratch, name)) ?? "", read, folders));
    return { read, sought: [...sought, ...tried.filter((name) => isOutside(name, mounts, scratch))] };
  };
}

function depfileIn(scratch: string): string | undefined {
  return textOf(join(scratch, DEPFILE));
}

function textOf(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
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
  const discover = (scratch: string): Discovery => {
    const depfile = depfileIn(scratch);
    if (depfile !== undefined) return withShadows(parseLinkerDepfile(depfile), folders, mounts, scratch);
    // Of an old linker, all that is known is where it looked for the libraries that were named.
    const named = flags.filter((flag) => flag.startsWith("-l")).map((flag) => `lib${flag.slice(2)}`);
    const places = folders.flatMap((folder) => named.map((name) => `${folder}/${name}`));
    return { read: [], sought: places.flatMap((place) => [`${place}.so`, `${place}.a`]) };
  };
  const tool = { ...cxx.compiler, files: [...cxx.compiler.files, ...linker.tool.files] };
  return {
    label,
    work: { commands: [{ tool, args }], mounts, discover },
    inputs,
    outputs: [PRODUCT],
    facts: { "tool ld": linker.tool.fingerprint },
  };
}

/** Leaves out what lies in the scratch folder, which is declared or temporary. */
function withShadows(
  names: readonly Readings[],
  folders: readonly string[],
  mounts: Mounts,
  scratch: string,
): Discovery {
  const counts = (name: string): boolean => isOutside(name, mounts, scratch);
  const exists = (name: string): boolean => existsSync(inScratch(scratch, name));
  const read = names.map((readings) => (readings.length > 1 && readings.find(exists)) || readings[0]).filter(counts);
  return { read, sought: shadowsOf(read, folders).filter(counts) };
}

function isOutside(name: string, mounts: Mounts, scratch: string): boolean {
  if (isAbsolute(name)) return !name.startsWith(dirname(scratch));
  return Object.keys(mounts).some((mount) => name.startsWith(`${mount}/`));
}

function inScratch(scratch: string, name: string): string {
  return isAbsolute(name) ? name : `${scratch}/${name}`;
}
