// `dbuild completion`: prints a shell's completion script, and answers that script's questions.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Argument, Command, Option } from "commander";
import { PACKAGE_ROOT } from "../../installation.ts";
import { loadWorkspace, TARGET_NAMES } from "../../workspace/index.ts";
import { UsageError } from "../engine-setup.ts";
import { withExample } from "../flags.ts";

const SHELLS = ["bash", "zsh", "fish"];

type Candidate = readonly [word: string, about?: string];

export function completionCommand(): Command {
  const command = new Command("completion")
    .description("print the script that completes dbuild's commands in a shell")
    .usage("<shell>")
    .addArgument(new Argument("<shell...>", SHELLS.join(", ")))
    .addOption(new Option("--candidates", "list what could stand for the last of the words").hideHelp());
  const examples = ['eval "$(dbuild completion bash)"', "dbuild completion fish | source"];
  return withExample(command, ...examples).action((words: string[], flags: { candidates?: boolean }) => {
    if (flags.candidates) {
      const last = words[words.length - 1];
      const found = candidates(command.parent as Command, words.slice(0, -1), last);
      for (const [word, about] of found) if (word.startsWith(last)) console.log(about ? `${word}\t${about}` : word);
    } else if (words.length === 1 && SHELLS.includes(words[0])) {
      process.stdout.write(readFileSync(join(PACKAGE_ROOT, "integrations", "completion", `dbuild.${words[0]}`)));
    } else {
      throw new UsageError(`the shell must be one of ${SHELLS.join(", ")}`);
    }
  });
}

/** The words that could come next. If there are none, the shell completes file names. */
function candidates(command: Command, before: readonly string[], last: string): readonly Candidate[] {
  const inner = command.commands.find((candidate) => candidate.name() === before[0]);
  if (inner) return candidates(inner, before.slice(1), last);
  if (before.includes("--")) return [];

  const options = command.createHelp().visibleOptions(command);
  // bash makes three words of `--target=cuda`, where the other shells leave one.
  const [, joined] = /^(--[\w-]+)=/.exec(last) ?? [];
  const flag = joined ?? before.findLast((word) => word !== "=");
  const pending = options.find(({ required, long, short }) => required && flag && (flag === long || flag === short));
  if (pending) return valuesOf(pending).map((value) => [joined ? `${joined}=${value}` : value]);
  if (last.startsWith("-")) return options.map(({ long, short, description }) => [long ?? short ?? "", description]);
  if (command.commands.length > 0) return command.commands.map((each) => [each.name(), each.description()]);

  const argument = command.registeredArguments[0]?.name();
  if (argument === "shell") return SHELLS.map((shell) => [shell]);
  return argument === "name" || argument === "names" ? stepNames(command.name()) : [];
}

function valuesOf({ long, argChoices = [] }: Option): readonly string[] {
  if (long === "--target") return TARGET_NAMES;
  return long === "--profile" ? ["debug", "release"] : argChoices;
}

/** The names of the workspace's steps that `command` accepts. */
function stepNames(command: string): Candidate[] {
  const loaded = loadWorkspace(process.cwd());
  if (!loaded.ok) return [];
  const { programs, runs, commands, hosts, tests } = loaded.value;
  const executables = programs.filter(({ options, targets }) => options[targets[0]].kind === "executable");
  const built = [...programs, ...runs, ...commands, ...hosts];
  const steps = command === "test" ? tests : ["build", "watch"].includes(command) ? built : [...built, ...tests];
  // A matrix can be built by its name, but only its members can be run.
  const names =
    command === "run"
      ? [...executables, ...runs, ...hosts].map(({ name }) => name)
      : steps.flatMap(({ name, group }) => [group, name]);
  return [...new Set(names)].map((name) => [name]);
}
