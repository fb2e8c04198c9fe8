// Runs a command line, and turns whatever goes wrong into a message and an exit status.

import type { Command } from "commander";
import { cacheDirectory } from "../../cache/location.ts";
import { describeError } from "../engine/errors.ts";
import { UsageError } from "./engine-setup.ts";
import { Refused } from "./reporter.ts";

/** Every edit waits for `build`, so that does without the other commands. */
async function programFor(args: readonly string[]): Promise<Command> {
  if (args[0] !== "build") return (await import("./command-list.ts")).commandList();
  const [{ programOf }, { buildCommand }] = await Promise.all([import("./program.ts"), import("./commands/build.ts")]);
  return programOf([buildCommand]);
}

export async function main(args: readonly string[]): Promise<void> {
  // A reader that has had enough, such as `head`, is no reason to stop building.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  const isDiderotc = args[0] === "compile";
  try {
    if (isDiderotc) process.exitCode = await (await import("./diderotc.ts")).diderotc(args.slice(1));
    else await (await programFor(args)).parseAsync(args, { from: "user" });
  } catch (error) {
    const { code, exitCode } = error as { code?: string; exitCode?: number };
    // A refusal and an error of Commander have printed their own message. Commander also throws after showing the help.
    if (error instanceof Refused || code?.startsWith("commander.")) {
      process.exitCode = exitCode === 0 ? 0 : 2;
      return;
    }
    const text = describeError(error, cacheDirectory(process.env));
    process.stderr.write(`${isDiderotc ? "diderotc" : "dbuild"}: error: ${text}\n`);
    if (args[0] === "build" && args.includes("--json"))
      console.log(JSON.stringify({ ok: false, actions: [], errors: [text] }));
    process.exitCode = error instanceof UsageError && !isDiderotc ? 2 : 1;
  }
}
