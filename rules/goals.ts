// A workspace as tasks: which task builds each step, and which one writes each file.

import type { Task } from "../src/engine/tasks/task.ts";
import { type Selection, TARGET_NAMES } from "../src/workspace/model.ts";
import { commandTask } from "./command.ts";
import { compileCommandsTask, hostTask } from "./host.ts";
import { Plan } from "./plan.ts";
import { productTask } from "./product.ts";
import { runTask } from "./run.ts";
import { testTask } from "./test.ts";

export class WorkspacePlan extends Plan {
  private producerTable: Map<string, () => Task<unknown>> | undefined;

  goals({ programs, runs, commands, hosts, tests }: Selection): Task<unknown>[] {
    return [
      ...programs.flatMap((program) => program.targets.map((target) => productTask(this, program, target))),
      ...runs.map((run) => runTask(this, run)),
      ...commands.map((command) => commandTask(this, command)),
      ...hosts.flatMap((host) => host.targets.map((target) => hostTask(this, host, target))),
      ...(hosts.length > 0 ? [compileCommandsTask(this)] : []),
      ...tests.flatMap((test) => test.targets.map((target) => testTask(this, test, target))),
    ];
  }

  producers(): ReadonlyMap<string, () => Task<unknown>> {
    if (this.producerTable) return this.producerTable;
    const table = new Map<string, () => Task<unknown>>();
    for (const program of this.workspace.programs) {
      for (const target of TARGET_NAMES) {
        const task = (): Task<unknown> => productTask(this, program, target);
        for (const path of Object.values(this.products(program, target))) table.set(path, task);
      }
    }
    for (const run of this.workspace.runs) {
      for (const output of run.outputs) table.set(this.absolute(output), () => runTask(this, run));
    }
    for (const command of this.workspace.commands) {
      for (const output of command.outputs) table.set(this.absolute(output), () => commandTask(this, command));
    }
    for (const host of this.workspace.hosts) {
      for (const target of TARGET_NAMES) table.set(this.hostBinary(host, target), () => hostTask(this, host, target));
    }
    if (this.workspace.hosts.length > 0) table.set(this.compileCommands(), () => compileCommandsTask(this));
    this.producerTable = table;
    return table;
  }
}
