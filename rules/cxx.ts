// The actions that call the C++ compiler and the linker. The headers and libraries that they read join their keys.

import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Action, Discovery, Input, Label, Processes } from "../src/engine/actions/action.ts";
import { statOf } from "../src/system/stamp.ts";
import type { Cxx } from "../src/toolchain/cxx.ts";
import {
  parseDepfile,
  parseLinkerDepfile,
  placesTried,
  type Readings,
  searchOrder,
  shadowsOf,
} from "../src/toolchain/depfile.ts";
import { headersNamed, placesOf, textOf } from "../src/toolchain/includes.ts";

export const OBJECT = "object.o";
export const PRODUCT = "product";
export const DEPFILE = "files.d";

/** A heap that grows in huge pages spares the linker a quarter of its time, which went into page faults. */
const QUICK_HEAP = { GLIBC_TUNABLES: "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=8000000" };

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
  const own = family === "gcc" ? "-fno-gnu-unique" : "-fbracket-depth=2048";
  // No pragma silences g++'s note on vectors wider than the processor's, which only generated code passes, to itself.
  return ["-std=c++17", "-fPIC", "-fvisibility=hidden", "-fno-math-errno", "-Wno-psabi", "-pthread", own];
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
  const discover = discoverHeaders(source, args, mounts, searchOrder(flags, includeFolders, cxx.includeFolders));
  const env = { ...QUICK_HEAP, PWD: "/proc/self/cwd" };
  const work = { commands: [{ tool: cxx.compiler, args }], env, mounts, discover };
  return { label, work, inputs, outputs: [OBJECT] };
}

export function discoverHeaders(
  source: string,
  args: readonly string[],
  mounts: Mounts,
  folders: readonly string[],
): Processes["discover"] {
  return (scratch) => {
    const depfile = depfileIn(scratch);
    // A compiler that misses a header writes no list. A macro may name that header, so the folders count too.
    if (depfile === undefined) {
      const sought = [dirname(source), ...folders].map((folder) => `${folder}/`);
      return { read: [], sought, missed: placesReached(source, folders, scratch) };
    }
    const { read, sought } = withShadows(parseDepfile(depfile), folders, mounts, scratch);
    // The system's headers are too many to read again after each compile.
    const own = read.filter((name) => !isAbsolute(name) || name === source);
    const tried = own.flatMap((name) => placesTried(name, textOf(inScratch(scratch, name)) ?? "", read, folders));
    return { read, sought: [...sought, ...filesIn(args), ...tried.filter((name) => isOutside(name, mounts, scratch))] };
  };
}

/** Follows the includes of a source, and of the headers that are not the system's. */
function placesReached(source: string, folders: readonly string[], scratch: string): string[] {
  const places = new Set([source]);
  // By what they really are, since headers that include each other through `..` have endless names.
  const followed = new Set<string>();
  for (const file of places) {
    const path = inScratch(scratch, file);
    if ((isAbsolute(file) && file !== source) || !existsSync(path)) continue;
    const real = realpathSync.native(path);
    if (followed.has(real)) continue;
    followed.add(real);
    for (const name of headersNamed(textOf(path) ?? "")) {
      for (const place of name ? placesOf(name, file, folders) : []) places.add(place);
    }
  }
  return [...places];
}

/** No depfile lists the files of such flags as `@/flags.txt`, `-specs=/specs` and `-fplugin=/plugin.so`. */
function filesIn(args: readonly string[]): string[] {
  const paths = args.flatMap((arg) => /^(?:@|-[^/]*[=,@])(\/.*)/s.exec(arg)?.[1] ?? []);
  return paths.filter((path) => statOf(path)?.isFile());
}

function depfileIn(scratch: string): string | undefined {
  return textOf(join(scratch, DEPFILE));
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
    const libraries = flags.filter((flag) => flag.startsWith("-l")).map((flag) => `lib${flag.slice(2)}`);
    const places = folders.flatMap((folder) => libraries.map((name) => `${folder}/${name}`));
    const named = [
      ...places.flatMap((place) => [`${place}.so`, `${place}.a`]),
      ...flags.filter((flag) => isOutside(flag, mounts, scratch)),
    ];
    const depfile = depfileIn(scratch);
    // Of an old linker, all that is known is where it looked for the libraries that were named.
    if (depfile === undefined) return { read: [], sought: [...named, ...filesIn(args)], missed: named };
    const { read, sought } = withShadows(parseLinkerDepfile(depfile), folders, mounts, scratch);
    return { read, sought: [...sought, ...filesIn(args)], missed: named };
  };
  const tool = { ...cxx.compiler, files: [...cxx.compiler.files, ...linker.tool.files] };
  return {
    label,
    work: { commands: [{ tool, args }], env: QUICK_HEAP, mounts, discover },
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
