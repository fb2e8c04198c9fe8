// The command `dbuild`, which holds the others.

import { Command } from "commander";
import { version } from "../version.ts";
import { withExample } from "./flags.ts";

export function programOf(commands: readonly (() => Command)[]): Command {
  const program = new Command("dbuild")
    .description("An incremental build tool and compiler for Diderot.")
    .version(version());
  for (const command of commands) program.addCommand(command());
  throwInsteadOfExiting(program);
  return withExample(program, "dbuild build", "dbuild help build");
}

function throwInsteadOfExiting(command: Command): void {
  command.exitOverride().commands.forEach(throwInsteadOfExiting);
}
