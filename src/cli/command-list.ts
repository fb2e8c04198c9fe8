// The list of commands.

import type { Command } from "commander";
import { buildCommand } from "./commands/build.ts";
import { cacheCommand } from "./commands/cache.ts";
import { checkCommand } from "./commands/check.ts";
import { cleanCommand } from "./commands/clean.ts";
import { compileCommand } from "./commands/compile.ts";
import { completionCommand } from "./commands/completion.ts";
import { doctorCommand } from "./commands/doctor.ts";
import { explainCommand } from "./commands/explain.ts";
import { graphCommand } from "./commands/graph.ts";
import { initCommand } from "./commands/init.ts";
import { irCommand } from "./commands/ir.ts";
import { lspCommand } from "./commands/lsp.ts";
import { runCommand } from "./commands/run.ts";
import { speedCommand } from "./commands/speed.ts";
import { testCommand } from "./commands/test.ts";
import { verifyCommand } from "./commands/verify.ts";
import { watchCommand } from "./commands/watch.ts";
import { programOf } from "./program.ts";

const COMMANDS: readonly (() => Command)[] = [
  initCommand,
  buildCommand,
  watchCommand,
  runCommand,
  testCommand,
  checkCommand,
  cleanCommand,
  compileCommand,
  irCommand,
  speedCommand,
  lspCommand,
  explainCommand,
  graphCommand,
  verifyCommand,
  cacheCommand,
  doctorCommand,
  completionCommand,
];

export function commandList(): Command {
  return programOf(COMMANDS);
}
