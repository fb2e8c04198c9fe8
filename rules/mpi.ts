// What MPI adds to a program's link and to its runs. A program without `mpi` pays for none of it.

import type { Artifact, Ranks } from "../src/engine/actions/action.ts";
import { BuildError } from "../src/engine/errors.ts";
import { all, type Context, type Task } from "../src/engine/tasks/task.ts";
import { RUNTIME_FOLDER } from "../src/installation.ts";
import type { Target } from "../src/targets/target.ts";
import type { Run } from "../src/workspace/model.ts";
import { OBJECT } from "./cxx.ts";
import type { Unit } from "./object.ts";
import type { Plan } from "./plan.ts";
import { runtimeObjects } from "./runtime.ts";
import type { Toolchains } from "./toolchain.ts";

export interface MpiParts {
  readonly objects: Readonly<Record<string, Artifact>>;
  readonly linkFlags: readonly string[];
}

export async function mpiParts(
  context: Context,
  { plan, program, options }: Unit,
  { toolkit }: Target,
): Promise<MpiParts | undefined> {
  if (!options.mpi) return undefined;
  if (options.kind !== "executable") {
    throw new BuildError(`"${program.name}" is a ${options.kind}, and only an executable can have mpi = true`);
  }
  const { linkFlags } = await context.need(plan.toolchains.mpi());
  const folders = ["mpi", toolkit ? "mpi/gpu" : "mpi/cpu"];
  const objects = await all(folders.map((folder) => context.need(objectsTask(plan.toolchains, folder))));
  return { objects: Object.assign({}, ...objects), linkFlags };
}

function objectsTask(toolchains: Toolchains, folder: string): Task<Record<string, Artifact>> {
  return {
    id: `runtime ${folder} ${toolchains.id} ${RUNTIME_FOLDER}`,
    selfContained: true,
    async run(context) {
      const [toolchain, mpi] = await all([
        context.need(toolchains.forToolkit(undefined)),
        context.need(toolchains.mpi()),
      ]);
      // Only the top folder includes mpi.h.
      const flags = folder === "mpi" ? mpi.includeFolders.flatMap((path) => ["-isystem", path]) : [];
      const compiling = runtimeObjects(context, toolchain, [folder], [], flags).map(
        async ([name, action]) => [name, (await context.run(action)).outputs[OBJECT]] as const,
      );
      return Object.fromEntries(await all(compiling));
    },
  };
}

/** A program that is built for MPI is a job of one rank unless its run asks for more. */
export async function ranksOf(context: Context, plan: Plan, run: Run): Promise<Ranks | undefined> {
  if (!plan.program(run.program).options[run.target].mpi) return undefined;
  const [{ family }, { command, env }] = await all([
    context.need(plan.toolchains.mpi()),
    context.need(plan.toolchains.mpiLauncher()),
  ]);
  const count = run.ranks ?? 1;
  return { count, launcher: [...command, "-n", String(count)], env, protocol: family === "Open MPI" ? "pmix" : "pmi2" };
}
