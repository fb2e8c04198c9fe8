// The object stage: each generated file is compiled on its own, so that an edit pays only for the files it changed.

import { type Action, type Artifact, type Label, UNMADE } from "../src/engine/actions/action.ts";
import { all, type Context, onceStarted } from "../src/engine/tasks/task.ts";
import type { Cpu, Cxx } from "../src/toolchain/cxx.ts";
import type { BuildOptions, Program } from "../src/workspace/model.ts";
import { commonFlags, compileAction, OBJECT } from "./cxx.ts";
import { fatBinaryAction, openClAction, RUNTIME_MOUNT } from "./device.ts";
import type { Plan } from "./plan.ts";
import type { Toolchain } from "./toolchain.ts";

/** One program for one target. */
export interface Unit {
  readonly plan: Plan;
  readonly program: Program;
  readonly target: string;
  readonly options: BuildOptions;
  readonly toolchain: Toolchain;
  readonly gpuFlags: readonly string[];
  /** The CPU to compile for. Absent if the strands run on a device. */
  readonly cpu?: Cpu;
  /** See `CodegenOptions`. */
  readonly probesApart?: boolean;
  /** If the product is a module. */
  readonly moduleVersion?: string;
}

export type Objects = Record<string, Artifact>;

/** The flags for strand code. None of them changes the meaning of NaN or infinity, or the order of a sum. */
const STRAND_FLAGS = ["-fno-trapping-math", "-ffp-contract=off"];
/**
 * Independent strands in lanes spend their time in code that is already shared, fused and vectorised. g++'s full optimiser
 * takes twice as long over it, for a few percent.
 */
const LIGHT_OPTIMIZER = [
  "-O1",
  "-fno-tree-pta",
  "-fira-region=one",
  "-fno-dse",
  "-fno-forward-propagate",
  "-fno-cprop-registers",
  "-fno-tree-ccp",
  "-fno-tree-dominator-opts",
  "-fno-ipa-modref",
  "-ftrack-macro-expansion=0",
];
/**
 * Even with fast math, the compiler may not regroup arithmetic. That would undo compensated sums, and the scaling that
 * keeps squares in range.
 */
const FAST_MATH_FLAGS = ["-ffast-math", "-fno-associative-math"];
const GLOBAL_FLAGS = ["-O0"];
const DEBUG_FLAGS = ["-Og", "-g"];

/**
 * Compiles the generated files, and gives their objects by name. `link` makes the action that will take those, and
 * `variant` may alter each compile.
 */
export async function compileAll(
  context: Context,
  unit: Unit,
  code: Objects,
  link: (objects: Objects) => Promise<Action | undefined>,
  variant = (action: Action): Action => action,
): Promise<Objects> {
  // In the same order wherever the entry came from, since the order of objects shows in the binary.
  const names = Object.keys(code).sort();
  const named = (objects: readonly Artifact[]): Objects =>
    Object.fromEntries(names.map((name, at) => [`${name.replace("/", "-")}.o`, objects[at]]));
  const followedBy = unit.toolchain.cxx.isPlainGcc ? () => link(named(names.map(() => UNMADE))) : undefined;
  const compiling = names.map(async (name) => {
    // Most edits change this file alone, so its compile starts before the others are looked up.
    if (!name.includes("/strand.")) await onceStarted();
    const action = variant(await objectAction(context, unit, name, code[name]));
    return (await context.run({ ...action, followedBy })).outputs[OBJECT];
  });
  return named(await all(compiling));
}

/** `output` is the generated file's `ROLE/NAME`. */
export async function objectAction(context: Context, unit: Unit, output: string, code: Artifact): Promise<Action> {
  const { plan, program, options, toolchain } = unit;
  const { cxx, cuda } = toolchain;
  const [role, source] = output.split("/");
  const label: Label = { stage: "object", program: program.name, target: unit.target, part: source };
  const inputs = { [source]: code };
  const macros = Object.entries(options.macros).map(([name, value]) => `-D${name}=${value}`);
  const compile = (flags: readonly string[]): Action =>
    compileAction(cxx, {
      label,
      source,
      inputs,
      asInclude: role === "lanes" && cxx.isPlainGcc,
      mounts: RUNTIME_MOUNT,
      includeFolders: ["runtime"],
      flags: [...commonFlags(cxx), ...flags, ...(options.debug ? debugFlags(cxx) : []), ...macros],
    });

  const quick = { resources: { local: true }, chainMs: 100 };
  if (role === "global") return { ...compile(GLOBAL_FLAGS), ...quick };
  if (role === "opencl") return { ...(await openClAction(context, cxx, label, code, options.macros)), ...quick };
  // Until this compile has been timed, the size of its code is the guess at how long it takes.
  const slow = { resources: program.resources, chainMs: 300 + code.size / 50 };
  if (role === "cuda" && cuda) {
    const headerless = await context.need(plan.toolchains.headerlessFlags());
    const flags = [...unit.gpuFlags, ...headerless, options.fastMath ? "--use_fast_math" : "-fmad=false", ...macros];
    return { ...fatBinaryAction(cxx, cuda, { label, source, inputs, flags }), ...slow };
  }
  const cpu = unit.cpu as Cpu;
  const optimizer = role === "lanes" && cxx.family === "gcc" ? LIGHT_OPTIMIZER : ["-O3"];
  const flags = [...optimizer, ...STRAND_FLAGS, ...cpu.flags, ...(options.fastMath ? FAST_MATH_FLAGS : [])];
  // A compile for `native` must run here: on a cluster's node it would mean another CPU than the key says.
  const resources = plan.cpuOf(options) === "native" ? { local: true } : slow.resources;
  return { ...compile(flags), ...slow, resources, facts: { "the CPU": cpu.meaning } };
}

function debugFlags({ family }: Cxx): string[] {
  // Older debuggers and linkers cannot read all of clang's DWARF 5.
  // With g++'s statement frontiers, a breakpoint also lands on statements without code, and then shows the next line.
  return [...DEBUG_FLAGS, family === "clang" ? "-gdwarf-4" : "-gno-statement-frontiers"];
}
