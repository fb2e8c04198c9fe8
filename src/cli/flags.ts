// The options that several commands share.

import { type Command, InvalidArgumentError, Option } from "commander";
import { type Planned, Project } from "../watch/project.ts";
import { type EngineFlags, settingsOf, UsageError } from "./engine-setup.ts";
import type { ReportOptions } from "./reporter.ts";

export interface WorkspaceFlags extends EngineFlags, ReportOptions {
  readonly target?: readonly string[];
  readonly profile?: string;
}

/** Adds the options that decide which actions a build has. */
export function withWorkspaceFlags(command: Command): Command {
  return command
    .option(
      "--target <name>",
      "sequential, parallel, cuda or opencl, in place of the manifest's; may be repeated",
      list,
    )
    .option("--profile <name>", "a profile of the manifest, or debug or release")
    .option("--cpu <name>", "the CPU to compile for: native, portable, or a value of -march")
    .option("--gpu-arch <name>", "a GPU to compile for, such as sm_90 or compute_75; may be repeated", list);
}

/** Adds those, and the options that decide how the actions are carried out. */
export function withBuildFlags(command: Command): Command {
  return withWorkspaceFlags(command)
    .option("-j, --jobs <count>", "how many actions run at once (default: one for each core)", count)
    .addOption(new Option("--executor <name>", "where steps run (default: local)").choices(["local", "slurm"]))
    .option("-v, --verbose", "show the exact commands, and why each action runs");
}

export function withAffectedFlag(command: Command): Command {
  return command.option("--affected <revision>", "only what the changes since a git revision can reach");
}

export function withExample(command: Command, ...lines: string[]): Command {
  return command.addHelpText("after", `\nExample:\n${lines.map((line) => `  ${line}`).join("\n")}`);
}

export function projectOf(names: readonly string[], flags: WorkspaceFlags): Project {
  return new Project(process.cwd(), names, { targets: flags.target, profile: flags.profile }, settingsOf(flags));
}

/** Other commands refuse a test's name. They do not show its verdict, so it would seem to have passed. */
export function refuseTests({ selection: { tests, ...others } }: Planned): void {
  const built = new Set(Object.values(others).flatMap((steps) => steps.flatMap(({ name, group }) => [name, group])));
  const test = tests.find(({ name, group }) => !built.has(name) && !built.has(group));
  if (test) throw new UsageError(`"${test.group}" is a test; run it with \`dbuild test\``);
}

/** Makes a function that gives an exit status into a command's action. */
export function exiting<Arguments extends unknown[]>(
  run: (...args: Arguments) => Promise<number>,
): (...args: Arguments) => Promise<void> {
  return async (...args) => {
    process.exitCode = await run(...args);
  };
}

function list(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...value.split(",")];
}

function count(value: string): number {
  if (!/^[1-9]\d{0,5}$/.test(value)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(value);
}
