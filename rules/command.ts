// The command stage: any tool runs in a scratch folder, on copies of the files that it reads.

import { closeSync, openSync, readSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { Invocation, Label } from "../src/engine/actions/action.ts";
import { BuildError } from "../src/engine/errors.ts";
import { all, type Context, type Task } from "../src/engine/tasks/task.ts";
import { Probe } from "../src/toolchain/probe.ts";
import type { Command } from "../src/workspace/model.ts";
import { withFolderInputs } from "./folders.ts";
import { sharedLibrariesOf } from "./host.ts";
import type { Plan } from "./plan.ts";
import { absoluteOutputError, filesNamed, fromWorkdir, stage, wordsAndValues } from "./staging.ts";
import { stepSupervisor } from "./undeclared.ts";

const LONGEST_SHEBANG = 256;

export function commandTask(plan: Plan, declared: Command): Task<null> {
  const label: Label = { stage: "command", name: declared.name };
  return plan.task(label, `command.${declared.name}`, async (context) => {
    const command = await withFolderInputs(context, plan, declared);
    const words = wordsAndValues(command.args);
    const outputs = new Set(command.outputs.map((path) => plan.absolute(path)));
    const astray = words.find(
      (word) => isAbsolute(word) && [...outputs].some((path) => `${resolve(word)}/`.startsWith(`${path}/`)),
    );
    if (astray) throw absoluteOutputError(plan, `command.${command.name}`, command.workdir, astray);
    const named = [...command.inputs, ...filesNamed(context, plan, command, words)];
    const inputs = [...new Set([...named, ...named.flatMap((path) => sharedLibrariesOf(plan, path))])];
    const { cwd, root, ...staged } = await stage(context, plan, { ...command, inputs });
    const probe = new Probe(plan.settings.environment, context);
    const [tool] = command.args;
    const onPath = tool.includes("/") ? [] : probe.placesOf(tool, ownPath(command));
    const builtTools = onPath.filter((path) => plan.producerOf(path) && !outputs.has(path));
    await all(builtTools.map((path) => plan.need(context, path)));
    const work = { commands: [invocationOf(context, plan, probe, command)], cwd, env: command.env };
    const supervisor = stepSupervisor(context, plan, { ...command, inputs: [...inputs, ...builtTools] }, label, {
      root,
      ...staged,
    });
    await context.run({ label, work, ...staged, supervisor, resources: command.resources, chainMs: 1000 });
    return null;
  });
}

/** The command's own `PATH`, which comes before the user's. */
function ownPath({ env }: Command): string[] | undefined {
  return env.PATH?.split(":").filter(isAbsolute);
}

/** Refuses a tool that cannot start, with a clearer cause than the system would give. */
function invocationOf(context: Context, plan: Plan, probe: Probe, command: Command): Invocation {
  const { name, args, workdir } = command;
  const find = (program: string): string | undefined => probe.which(program, ownPath(command));
  const [written, ...rest] = args;
  const isPath = written.includes("/");
  const file = isPath ? plan.absolute(fromWorkdir(plan, workdir, written)) : find(written);
  const refusal = (reason: string): BuildError =>
    new BuildError(`command.${name} cannot start: "${written}" ${reason}`);
  if (file === undefined) throw refusal("is not on the PATH");
  if (context.isUnknown(file)) return { args };
  // A tool that a dry run would have restored is not there, and the cache's copy stands in for it.
  const readable = context.readable(file);
  if (readable === file && find(file) === undefined) {
    throw refusal(context.stat(file) ? "is not executable" : "does not exist");
  }
  const shebang = shebangOf(readable);
  const [first] = shebang.split(/\s/);
  if (shebang.endsWith("\r")) throw refusal("has CRLF line ends; save it with LF");
  if (isAbsolute(first) && find(first) === undefined) throw refusal(`needs ${first}, which is not there`);
  // A tool of the workspace is among the inputs, and it is that copy which runs.
  if (isPath && !isAbsolute(written)) return { tool: probe.tool(written, []), args };
  return { tool: probe.tool(written, [file]), args: rest };
}

/** What follows `#!` on the first line, if it starts so. */
function shebangOf(file: string): string {
  const start = Buffer.alloc(LONGEST_SHEBANG);
  const descriptor = openSync(file, "r");
  const length = readSync(descriptor, start);
  closeSync(descriptor);
  return /^#![ \t]*([^\n]*)/.exec(start.toString("utf8", 0, length))?.[1] ?? "";
}
