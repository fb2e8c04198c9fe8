// What the preview runs: a resident runner for each target, and programs as modules for it to load.
// None of it goes into the workspace.

import { type Action, type Artifact, type Label, UNMADE } from "../src/engine/actions/action.ts";
import { all, onceStarted, type Task } from "../src/engine/tasks/task.ts";
import { RUNTIME_FOLDER } from "../src/installation.ts";
import type { Target } from "../src/targets/target.ts";
import type { Program, TargetName } from "../src/workspace/model.ts";
import { codegenAction } from "./codegen.ts";
import { linkAction, OBJECT, PRODUCT } from "./cxx.ts";
import { moduleAction, moduleRuntimeTask } from "./module.ts";
import { compileAll, type Objects, type Unit } from "./object.ts";
import type { Parsed } from "./parse.ts";
import { type Plan, runtimeLibraryName } from "./plan.ts";
import { unitOf } from "./product.ts";
import { runtimeObjects } from "./runtime.ts";

export interface Runner {
  readonly executable: Artifact;
  /** The runtime, which must lie beside the executable under `libraryName`. */
  readonly library: Artifact;
  readonly libraryName: string;
}

export interface Loadable {
  readonly module: Artifact;
  readonly runner: Runner;
}

/**
 * The task depends on the IR and not on the source, so its trace answers for a draft whose numbers have changed.
 * A module that is no draft has the same objects as the program's executable, and so gives the same results.
 * A `sketch` gives those too, but has its probes compiled apart from the code that was edited.
 */
export function loadableTask(
  plan: Plan,
  program: Program,
  targetName: TargetName,
  parsed: Parsed,
  sketch = false,
): Task<Loadable> {
  const isDraft = parsed.draftValues !== undefined;
  const variant = isDraft ? "draft" : sketch ? "sketch" : "module";
  const label: Label = { stage: "link", program: program.name, target: targetName, part: variant };
  const asVariant = (action: Action): Action => {
    const part = [variant, action.label.part].filter(Boolean).join(" ");
    return { ...action, label: { ...action.label, part }, resources: { local: true } };
  };

  const task = plan.task(label, undefined, async (context): Promise<Loadable> => {
    const { TARGETS } = await import("../src/targets/index.ts");
    const target = TARGETS[targetName];
    // Lines for a debugger would make a draft's code follow the source's layout.
    const own = program.options[targetName];
    const options = { ...program.options, [targetName]: { ...own, kind: "module", debug: own.debug && !isDraft } };
    const unit = { ...(await unitOf(context, plan, { ...program, options }, target)), probesApart: sketch };
    const { outputs: code } = await context.run(asVariant(codegenAction(context, unit, target, parsed)));
    const link = async (objects: Objects, library = UNMADE): Promise<Action> =>
      asVariant(await moduleAction(context, unit, { ...label, part: "" }, objects, library));
    const [objects, runner] = await all([
      compileAll(context, unit, code, link, asVariant),
      onceStarted().then(() => context.need(runnerTask(unit, target))),
    ]);
    const { outputs } = await context.run(await link(objects, runner.library));
    return { module: outputs[PRODUCT], runner };
  });

  const lines = program.options[targetName].debug && !isDraft ? parsed.positions.digest : "";
  return {
    ...task,
    label: undefined,
    selfContained: true,
    fingerprint: `${task.fingerprint} ${parsed.ir.digest} ${lines}`,
  };
}

/** The runners that the preview of the workspace's programs would use. */
export function runnerGoals(plan: Plan): Task<Runner>[] {
  const users = new Map(
    plan.workspace.programs.flatMap((program) => program.targets.map((target) => [target, program] as const)),
  );
  return [...users].map(([name, program]) => ({
    ...plan.task({ stage: "runtime", target: name, part: "preview" }, undefined, async (context) => {
      const target = (await import("../src/targets/index.ts")).TARGETS[name];
      return context.need(runnerTask(await unitOf(context, plan, program, target), target));
    }),
    label: undefined,
  }));
}

function runnerTask({ plan: { toolchains }, toolchain, gpuFlags }: Unit, target: Target): Task<Runner> {
  return {
    id: `runner ${target.name} ${gpuFlags} ${toolchains.id} ${RUNTIME_FOLDER}`,
    selfContained: true,
    async run(context) {
      await context.need(toolchains.forToolkit(target.toolkit));
      const compiling = runtimeObjects(context, toolchain, ["runner"], gpuFlags).map(async ([file, action]) => {
        const { outputs } = await context.run({ ...action, label: { ...action.label, target: target.name } });
        return [file, outputs[OBJECT]] as const;
      });
      const [{ library }, objects] = await all([
        context.need(moduleRuntimeTask(toolchains, target, gpuFlags)),
        all(compiling),
      ]);
      const libraryName = runtimeLibraryName(target.name);
      const link = linkAction(toolchain.cxx, {
        label: { stage: "runtime", target: target.name, part: "runner" },
        inputs: { ...Object.fromEntries(objects), [libraryName]: library },
        flags: ["-Wl,-rpath,$ORIGIN", ...toolchain.libraries],
      });
      const { outputs } = await context.run({ ...link, resources: { local: true }, exclusive: true });
      return { executable: outputs[PRODUCT], library, libraryName };
    },
  };
}
