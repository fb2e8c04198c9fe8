// The actions that call the C++ compiler and the linker.

import type { Action, Input, Label } from "../src/engine/actions/action.ts";
import type { Cxx } from "../src/toolchain/cxx.ts";
import type { LinkCommand } from "../src/toolchain/linker.ts";

export const OBJECT = "object.o";
export const PRODUCT = "product";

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
  /** g++ opens its main file before it declares its builtins, and an include after. So a standby gets further with one. */
  readonly asInclude?: boolean;
}

/** What the runtime and generated code are both compiled with. */
export function commonFlags({ family }: Cxx): string[] {
  // objcopy cannot hide g++'s "unique" symbols in a static library. Clang allows less nesting than Diderot does.
  const own = family === "gcc" ? "-fno-gnu-unique" : "-fbracket-depth=2048";
  // -Wno-psabi: g++ warns of passing vectors wider than the CPU's, which generated code does only within itself.
  return ["-std=c++17", "-fPIC", "-fvisibility=hidden", "-fno-math-errno", "-Wno-psabi", "-pthread", own];
}

/** Its output is `OBJECT`. */
export function compileAction(
  cxx: Cxx,
  { label, source, inputs = {}, mounts = {}, includeFolders, flags, asInclude }: Compile,
): Action {
  const args = [
    ...flags,
    ...includeFolders.map((folder) => `-I${folder}`),
    ...cxx.flags,
    // g++ would otherwise ask of every part of every header's path whether it is a link, and each question is watched.
    ...(cxx.family === "gcc" ? ["-fno-canonical-system-headers"] : []),
    // The scratch folder goes by a name that is the same every time, and debug information calls it ".".
    "-fdebug-prefix-map=/proc/self/cwd=.",
    ...["-pipe", "-c", ...(asInclude ? ["-include", source, "-x", "c++", "/dev/null"] : [source]), "-o", OBJECT],
  ];
  const env = { ...QUICK_HEAP, PWD: "/proc/self/cwd" };
  const work = { commands: [{ tool: cxx.compiler, args }], env, mounts };
  return { label, work, inputs, outputs: [OBJECT] };
}

export function optimizesAtLink({ flags }: Cxx): boolean {
  return flags.some((flag) => flag.startsWith("-flto"));
}

/** g++ has the linker load a plugin and offer it every object. Only `-flto` needs that. */
export function withoutPlugin(cxx: Cxx): string[] {
  return cxx.family === "gcc" && !optimizesAtLink(cxx) ? ["-fno-use-linker-plugin"] : [];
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
  const args = [...cxx.linkerFlags, ...cxx.flags, ...Object.keys(inputs), ...flags, "-o", PRODUCT];
  const work = { commands: [{ tool: cxx.compiler, args }], env: QUICK_HEAP, mounts };
  return { label, work, inputs, outputs: [PRODUCT] };
}

/** Like `linkAction`, without the compiler. */
export function directLinkAction({ linker, before, after }: LinkCommand, { label, inputs }: Link): Action {
  const args = [...before, ...Object.keys(inputs), ...after, "-o", PRODUCT];
  return { label, work: { commands: [{ tool: linker, args }], env: QUICK_HEAP }, inputs, outputs: [PRODUCT] };
}
