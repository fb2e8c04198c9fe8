// What `dbuild run` builds before it starts a program on the terminal: the program, and the files that it will read.

import { all, type Context, type Task } from "../src/engine/tasks/task.ts";
import { pathOf } from "../src/nrrd/names.ts";
import type { Host, Run } from "../src/workspace/model.ts";
import { withFolderInputs } from "./folders.ts";
import { lineage } from "./generated.ts";
import { hostTask } from "./host.ts";
import { ranksOf } from "./mpi.ts";
import type { Plan } from "./plan.ts";
import { productTask } from "./product.ts";
import { filesRead } from "./run.ts";
import { fromWorkdir, needInputs, stage, wordsAndValues } from "./staging.ts";

/** Paths are absolute. */
export interface Launch extends Pick<Run, "args" | "env"> {
  readonly executable: string;
  readonly cwd: string;
  readonly outputs: readonly string[];
  /** Those of `outputs` that are known to be folders. */
  readonly folders?: readonly string[];
}

/** `extra` are the arguments of the command line, which follow the run's own. */
export function runLaunchTask(plan: Plan, run: Run, extra: readonly string[]): Task<Launch> {
  const program = plan.program(run.program);
  return launchTask(plan, run.name, [run, extra], async (context) => {
    const step = await withFolderInputs(context, plan, { ...run, args: [...run.args, ...extra] });
    const product = await context.need(productTask(plan, program, run.target));
    // Nothing of this run is kept, so the user may name a former output on the command line.
    const isFormer = (path: string): boolean => !plan.producerOf(path) && context.wasBuilt(path);
    const named = extra.map((word) => fromWorkdir(plan, step.workdir, pathOf(word)));
    const isExcused = (path: string): boolean => named.includes(path) && isFormer(plan.absolute(path));
    const inputs = filesRead(context, plan, step, product).filter((path) => !isExcused(path));
    await stage(context, plan, { ...step, inputs });
    const ranks = run.ranks === undefined ? undefined : await ranksOf(context, plan, run);
    const [executable, ...args] = [...(ranks?.launcher ?? []), plan.products(program, run.target).binary, ...step.args];
    return {
      executable,
      args,
      env: { ...ranks?.env, ...step.env },
      cwd: plan.absolute(step.workdir),
      outputs: step.outputs.map((path) => plan.absolute(path)),
      folders: step.folders?.map((path) => plan.absolute(path)),
    };
  });
}

export function hostLaunchTask(plan: Plan, host: Host, args: readonly string[]): Task<Launch> {
  const [target] = host.targets;
  return launchTask(plan, host.name, args, async (context) => {
    await context.need(hostTask(plan, host, target));
    const libraries = await all(
      host.libraries.map((name) => context.need(productTask(plan, plan.program(name), target))),
    );
    const defaults = libraries.flatMap(({ parsed }) => parsed.files.map(({ path }) => path));
    const named = [...defaults, ...wordsAndValues(args)].map((word) => fromWorkdir(plan, host.folder, pathOf(word)));
    // A host may write any file that it names. Only another step's output, made without this host, is surely read.
    const hostsBehind = lineage(plan);
    const isRead = (path: string): boolean => plan.producerOf(path) !== undefined && !hostsBehind(path).has(host.name);
    await needInputs(
      context,
      plan,
      named.filter((path) => isRead(plan.absolute(path))),
    );
    return { executable: plan.hostBinary(host, target), args, env: {}, cwd: plan.absolute(host.folder), outputs: [] };
  });
}

/** `request` is what the command line adds to the plan. The task runs no action, so it has no label to report. */
function launchTask(
  plan: Plan,
  name: string,
  request: unknown,
  run: (context: Context) => Promise<Launch>,
): Task<Launch> {
  const task = plan.task({ stage: "run", name, part: "by hand" }, undefined, run);
  return { ...task, label: undefined, fingerprint: task.fingerprint + JSON.stringify(request) };
}
