// Builds one program for one target, from its IR to the files in the build folder.

import { type Action, type Artifact, type Label, UNMADE } from "../src/engine/actions/action.ts";
import { all, type Context, onceStarted, type Task } from "../src/engine/tasks/task.ts";
import type { Target } from "../src/targets/target.ts";
import type { Program, TargetName } from "../src/workspace/model.ts";
import { codegenAction } from "./codegen.ts";
import { PRODUCT } from "./cxx.ts";
import { joinedRuntimeTask, takesJoinedRuntime } from "./joined-runtime.ts";
import { productAction } from "./link.ts";
import { MODULE_VERSION, type ModuleRuntime, moduleAction, moduleRuntimeTask } from "./module.ts";
import { type MpiParts, mpiParts } from "./mpi.ts";
import { compileAll, type Objects, type Unit } from "./object.ts";
import { type Parsed, parseTask } from "./parse.ts";
import type { Plan, Products } from "./plan.ts";
import { pythonFiles } from "./python-module.ts";
import { runtimeTask } from "./runtime.ts";

export interface Product {
  readonly binary: Artifact;
  /** Of a library or a module. */
  readonly header?: Artifact;
  /** What a host must link with, after a static library. */
  readonly libraries: readonly string[];
  readonly parsed: Parsed;
}

export function productTask(plan: Plan, program: Program, targetName: TargetName): Task<Product> {
  const label: Label = { stage: "link", program: program.name, target: targetName };
  return plan.task(label, `program.${program.name}`, async (context) => {
    const parsing = context.need(parseTask(plan, program, targetName));
    const { TARGETS } = await import("../src/targets/index.ts");
    const target = TARGETS[targetName];
    // The runtime waits for the IR, so that a mistake in the source is not answered by seconds of compiling.
    const [parsed, unit] = await all([parsing, unitOf(context, plan, program, target)]);
    const codegen = codegenAction(context, unit, target, parsed);
    const { outputs: files } = await context.run(codegen);
    // Checking that the runtime is up to date takes a thousand stamps, so it is done while the compiler runs.
    const [{ objects, ...generated }, runtime, mpi] = await all([
      compile(context, unit, codegen.label, files),
      onceStarted().then(() => runtimeOf(context, unit, target)),
      onceStarted().then(() => mpiParts(context, unit, target)),
    ]);
    const isModule = "library" in runtime;
    const python = unit.options.kind === "python-module" ? await pythonFiles(context, label, parsed.ir) : {};
    const extras: Extras = isModule
      ? { ...generated, ...python, header: runtime.header, runtime: runtime.library }
      : generated;
    const link = await linkOf(context, unit, label, objects, isModule ? runtime.library : runtime, mpi);

    const { binary, ...paths } = plan.products(program, targetName);
    const companions = Object.entries(paths).map(([kind, path]) => [path, extras[kind as Companion]]);
    const { outputs } = await context.run({
      ...link,
      deliver: { [PRODUCT]: binary },
      companions: Object.fromEntries(companions),
      resources: { local: true },
      chainMs: 50,
    });
    const { libraries } = unit.toolchain;
    return { binary: outputs[PRODUCT], header: extras.header, libraries, parsed };
  });
}

export async function unitOf(context: Context, plan: Plan, program: Program, target: Target): Promise<Unit> {
  const options = program.options[target.name as TargetName];
  const [toolchain, cpu] = await all([
    context.need(plan.toolchains.forToolkit(target.toolkit)),
    target.toolkit ? undefined : context.need(plan.toolchains.cpu(plan.cpuOf(options))),
  ]);
  const gpuFlags = toolchain.cuda ? await context.need(plan.toolchains.gpuFlags(plan.gpuArchitecturesOf(options))) : [];
  const moduleVersion = options.kind.endsWith("module") ? await context.need(MODULE_VERSION) : undefined;
  return { plan, program, target: target.name, options, toolchain, gpuFlags, cpu, moduleVersion };
}

function runtimeOf(context: Context, unit: Unit, target: Target): Promise<Artifact | ModuleRuntime> {
  const { plan, options, gpuFlags } = unit;
  if (takesJoinedRuntime(unit)) return context.need(joinedRuntimeTask(plan.toolchains, target));
  const task = options.kind.endsWith("module") ? moduleRuntimeTask : runtimeTask;
  return context.need<Artifact | ModuleRuntime>(task(plan.toolchains, target, gpuFlags));
}

function linkOf(
  context: Context,
  unit: Unit,
  label: Label,
  objects: Objects,
  runtime: Artifact,
  mpi?: MpiParts,
): Promise<Action> {
  if (unit.options.kind.endsWith("module")) return moduleAction(context, unit, label, objects, runtime);
  const name = takesJoinedRuntime(unit) ? "runtime.o" : "runtime.a";
  return productAction(context, unit, label, { ...objects, ...mpi?.objects, [name]: runtime }, mpi?.linkFlags);
}

type Companion = Exclude<keyof Products, "binary">;
type Extras = { readonly [Kind in keyof Products]?: Artifact };
type Compiled = Extras & { readonly objects: Objects };

async function compile(context: Context, unit: Unit, label: Label, files: Record<string, Artifact>): Promise<Compiled> {
  const { plan, program, target, options } = unit;
  const { header, json, ...code } = files;
  // A static library takes two commands, and MPI's part of a link is not known yet.
  const isPlain = options.kind !== "static-library" && !options.mpi;
  const link = async (objects: Objects): Promise<Action | undefined> =>
    isPlain ? linkOf(context, unit, label, objects, UNMADE) : undefined;
  const listing = {
    label,
    work: { function: "listing", argument: null },
    inputs: code,
    outputs: ["listing"],
    hidden: true,
  };
  const wantsListing = plan.products(program, target as TargetName).listing !== undefined;
  const [objects, listed] = await all([
    compileAll(context, unit, code, link),
    wantsListing ? onceStarted().then(() => context.run(listing)) : undefined,
  ]);
  return {
    objects,
    object: Object.entries(objects).find(([name]) => !name.startsWith("global-"))?.[1],
    listing: listed?.outputs.listing,
    header,
    json,
  };
}
