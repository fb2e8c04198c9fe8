// Builds one program for one target, from its IR to the files in the build folder.

import type { Digest } from "../cache/digest.ts";
import type { Artifact, Label } from "../src/engine/action.ts";
import { all, type Context, type Task } from "../src/engine/task.ts";
import type { Target } from "../src/targets/target.ts";
import type { Program, TargetName } from "../src/workspace/model.ts";
import { codegenAction } from "./codegen.ts";
import { OBJECT, PRODUCT } from "./cxx.ts";
import { productAction } from "./link.ts";
import { objectAction, type Unit } from "./object.ts";
import { type Parsed, parseTask } from "./parse.ts";
import type { Plan } from "./plan.ts";
import { runtimeTask } from "./runtime.ts";

export interface Product {
  readonly binary: Artifact;
  /** Of a library. */
  readonly header?: Artifact;
  /** What a host must link with, after a static library. */
  readonly libraries: readonly string[];
  /** Stands for the system's libraries that it was linked with, which it loads when it runs. */
  readonly linkedWith?: Digest;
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
    const [runtime, { objects, header }] = await all([
      context.need(runtimeTask(plan.toolchains, target, unit.gpuFlags)),
      compile(context, unit, target, parsed),
    ]);

    const link = await productAction(context, unit, label, { ...objects, "runtime.a": runtime });
    const deliver = { [PRODUCT]: plan.products(program, targetName).binary };
    const { outputs, discovered } = await context.run({ ...link, deliver, resources: { local: true }, chainMs: 50 });
    return { binary: outputs[PRODUCT], header, libraries: unit.toolchain.libraries, linkedWith: discovered, parsed };
  });
}

async function unitOf(context: Context, plan: Plan, program: Program, target: Target): Promise<Unit> {
  const options = program.options[target.name as TargetName];
  const toolchain = await context.need(plan.toolchains.forToolkit(target.toolkit));
  const gpuFlags = toolchain.cuda ? await context.need(plan.toolchains.gpuFlags(plan.gpuArchitecturesOf(options))) : [];
  return { plan, program, target: target.name, options, toolchain, gpuFlags };
}

async function compile(
  context: Context,
  unit: Unit,
  target: Target,
  parsed: Parsed,
): Promise<{ objects: Record<string, Artifact>; header?: Artifact }> {
  const { plan, program } = unit;
  const { listing, object } = plan.products(program, target.name as TargetName);
  const codegen = codegenAction(plan, program, target, parsed);
  const { outputs } = await context.run(codegen);
  const code = Object.entries(outputs).filter(([name]) => name.includes("/"));
  code.sort(([a], [b]) => (a < b ? -1 : 1));
  const compiling = code.map(async ([name, source], at) => {
    const action = await objectAction(context, unit, name, source);
    const deliver =
      object && at === code.findIndex(([other]) => !other.startsWith("host/")) ? { [OBJECT]: object } : undefined;
    return [`${name.replace("/", "-")}.o`, (await context.run({ ...action, deliver })).outputs[OBJECT]] as const;
  });
  const work = { function: "listing", argument: null };
  const listed =
    listing &&
    context.run({
      label: codegen.label,
      work,
      inputs: Object.fromEntries(code),
      outputs: ["listing"],
      deliver: { listing },
      hidden: true,
    });
  const [objects] = await all([all(compiling), listed]);
  return { objects: Object.fromEntries(objects), header: outputs.header };
}
