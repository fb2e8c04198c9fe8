// Chooses what the preview shows of a workspace, and has the build describe each of those things.

import type { Plan } from "../../rules/plan.ts";
import { productTask } from "../../rules/product.ts";
import { filesRead, runTask, runWithDefaults } from "../../rules/run.ts";
import { needInputs } from "../../rules/staging.ts";
import { all, type Task } from "../engine/tasks/task.ts";
import { parseIr } from "../ir/parse.ts";
import type { Planned } from "../watch/project.ts";
import type { Run } from "../workspace/index.ts";
import { type Subject, signatureOf } from "./subject.ts";

export interface Goal {
  /** Such as `run.mip`, as on the command line. */
  readonly id: string;
  readonly name: string;
  readonly task: Task<Subject>;
}

/** Runs that write pictures come first, since the page opens on the first. */
export function previewGoals({ plan, selection }: Planned): Goal[] {
  const draws = (run: Run): number => Number(run.outputs.some((path) => path.endsWith(".png")));
  const runs = selection.runs.toSorted((a, b) => draws(b) - draws(a));
  const covered = new Set(runs.map(({ program }) => program));
  const programs = selection.programs.filter(
    ({ name, options, targets }) => !covered.has(name) && options[targets[0]]?.kind === "executable",
  );
  return [
    ...runs.map((run) => goal(plan, `run.${run.name}`, run, runTask(plan, run))),
    ...programs.map((program) => goal(plan, `program.${program.name}`, runWithDefaults(program))),
  ];
}

function goal(plan: Plan, id: string, run: Run, running?: Task<unknown>): Goal {
  const program = plan.program(run.program);
  const task = plan.task({ stage: "run", name: id, part: "preview" }, undefined, async (context): Promise<Subject> => {
    const [product] = await all([
      context.need(productTask(plan, program, run.target)),
      running && context.need(running),
    ]);
    const inputs = await needInputs(context, plan, filesRead(context, plan, run, product));
    const reads = inputs.map((path) => plan.absolute(path));
    const built = run.outputs.map((path) => plan.absolute(path));
    // The task must run again, and a watch must wake, when one of these changes.
    for (const path of [...reads, ...built]) context.stat(path);
    return {
      executable: plan.products(program, run.target).binary,
      signature: signatureOf(parseIr(await context.text(product.parsed.ir))),
      snapshots: program.options[run.target].snapshot,
      logs: program.options[run.target].runtimeLog,
      root: plan.root,
      workdir: plan.absolute(run.workdir),
      args: run.args,
      env: run.env,
      reads,
      built,
    };
  });
  return { id, name: run.name, task: { ...task, label: undefined } };
}
