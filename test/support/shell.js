// For tests that type commands as a user would.

import { symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { commandList } from "../../src/cli/command-list.ts";
import { DBUILD, DIDEROTC, temporaryFolder } from "./dbuild.js";

/** A value for `PATH` with `dbuild` and `diderotc` on it. */
export function pathWithCommands(t) {
  const folder = temporaryFolder(t);
  symlinkSync(DBUILD, join(folder, "dbuild"));
  symlinkSync(DIDEROTC, join(folder, "diderotc"));
  return [folder, dirname(process.execPath), process.env.PATH].join(delimiter);
}

/** Every command and subcommand, by its words after `dbuild`. */
export function allCommands(command = commandList(), words = []) {
  return [{ words, command }, ...command.commands.flatMap((inner) => allCommands(inner, [...words, inner.name()]))];
}

/** The subcommands and flags in a shell line's `dbuild` commands that do not exist. */
export function unknownWords(line) {
  const unknown = [];
  for (const [, rest] of line.matchAll(/(?:^|[(;&|] *|=\S* |npx )dbuild ([^|;&)#>]*)/g)) {
    let command = commandList();
    for (const word of rest.trim().split(/ +/)) {
      if (word === "--" || word === "help" || ["compile", "speed"].includes(command.name())) break;
      const inner = command.commands.find((candidate) => candidate.name() === word);
      const flags = command
        .createHelp()
        .visibleOptions(command)
        .flatMap(({ long, short }) => [long, short]);
      const flag = /^--[\w-]+|^-\w/.exec(word)?.[0];
      if (inner) command = inner;
      else if (flag ? !flags.includes(flag) : command.commands.length > 0) unknown.push(word);
    }
  }
  return unknown;
}
