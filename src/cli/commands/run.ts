// `dbuild run`: builds a program and what it reads, then starts it on the terminal. The run itself is not cached.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { Command } from "commander";
import type { Store } from "../../../cache/store.ts";
import { hostLaunchTask, type Launch, runLaunchTask } from "../../../rules/launch.ts";
import { runWithDefaults } from "../../../rules/run.ts";
import { describeError } from "../../engine/errors.ts";
import type { Task } from "../../engine/tasks/task.ts";
import { causeOf } from "../../system/cause.ts";
import type { Planned, Project } from "../../watch/project.ts";
import type { Round } from "../../watch/watcher.ts";
import type { TargetName } from "../../workspace/index.ts";
import { type EngineSetup, UsageError, withEngine } from "../engine-setup.ts";
import { exiting, projectOf, type WorkspaceFlags, withBuildFlags, withExample } from "../flags.ts";
import { prepareOutputs } from "../hand-run.ts";
import { reportedBuild, valueOrRefuse, warn } from "../reporter.ts";
import { POLL_HELP, reportingObserver } from "./watch.ts";

interface Flags extends WorkspaceFlags {
  readonly watch?: boolean;
  readonly poll?: boolean;
}

/** How long a program may take to end when it is asked to. */
const GRACE_MS = 1000;

export function runCommand(): Command {
  const command = new Command("run")
    .description("build a program and start it in its working folder")
    .argument("<name>", "a program, a host, or a run of the manifest, whose arguments then come first")
    .argument("[args...]", "for the program; put -- before them");
  withBuildFlags(command)
    .option("-w, --watch", "restart the program after each good build")
    .option("--poll", POLL_HELP);
  return withExample(command, "dbuild run mip -- -o mip.png").action(exiting(run));
}

async function run(name: string, args: string[], flags: Flags): Promise<number> {
  const project = projectOf([name], flags);
  const planned = valueOrRefuse(project.planned, flags);
  if ((flags.target?.length ?? 0) > 1) throw new UsageError("a program can be run on only one target");
  const goals = (latest: Planned): Task<Launch>[] => [launchTask(latest, name, args, flags)];
  const first = goals(planned);
  return withEngine(flags, async (setup) => {
    if (flags.watch) return runAfterEachBuild(setup, project, planned.plan.root, goals, flags);
    const { engine, signal } = setup;
    const result = await reportedBuild(engine, first, { root: planned.plan.root, signal }, { ...flags, aside: true });
    // Ctrl-C may come after the last action, while results are being uploaded.
    if (!result.ok || signal.aborted) return 1;
    const program = new Started(result.values[0] as Launch, engine.store, planned.plan.root);
    signal.addEventListener("abort", () => void program.stop());
    return program.status;
  });
}

async function runAfterEachBuild(
  { engine, signal }: EngineSetup,
  project: Project,
  root: string,
  goals: (planned: Planned) => Task<Launch>[],
  flags: Flags,
): Promise<number> {
  const { Watcher } = await import("../../watch/watcher.ts");
  let current: Promise<Started | undefined> = Promise.resolve(undefined);
  const buildFinished = (round: Round): void => {
    if ("problems" in round || !round.result.ok) return;
    current = current
      .then(async (previous) => {
        await previous?.stop();
        return new Started(round.result.values[0] as Launch, engine.store, root);
      })
      .catch((error) => void warn(`cannot start the program: ${describeError(error, engine.store.directory)}`));
  };
  const observers = [reportingObserver({ ...flags, aside: true }), { buildFinished }];
  await new Watcher({ engine, project, goals, observers, poll: flags.poll ?? false }).run(signal);
  await (await current)?.stop();
  return 0;
}

function launchTask({ plan, selection }: Planned, name: string, extra: readonly string[], flags: Flags): Task<Launch> {
  const { programs, runs, hosts } = selection;
  if (hosts.length === 1) return hostLaunchTask(plan, hosts[0], extra);
  if ((programs.length || runs.length) !== 1) throw new UsageError(`"${name}" must name one program or one run`);
  const run = programs.length > 0 ? runWithDefaults(programs[0]) : runs[0];
  const target = (flags.target?.[0] as TargetName | undefined) ?? run.target;
  if (plan.program(run.program).options[target].kind !== "executable") {
    throw new UsageError(`"${name}" is a library, which cannot be run`);
  }
  return runLaunchTask(plan, { ...run, target }, extra);
}

class Started {
  readonly status: Promise<number>;
  private readonly child: ChildProcess;

  constructor(launch: Launch, store: Store, root: string) {
    const { executable, args, cwd, env } = launch;
    const noteOutputs = prepareOutputs(store, root, launch);
    this.child = spawn(executable, args, { cwd, env: { ...process.env, ...env }, stdio: "inherit" });
    this.status = once(this.child, "exit")
      .then(
        ([status, signal]) => status ?? 128 + constants.signals[signal as NodeJS.Signals],
        (error) => {
          warn(`cannot start ${executable}: ${causeOf(error)}`);
          return 1;
        },
      )
      .finally(noteOutputs);
  }

  async stop(): Promise<void> {
    this.child.kill();
    const timer = setTimeout(() => this.child.kill("SIGKILL"), GRACE_MS);
    await this.status;
    clearTimeout(timer);
  }
}
