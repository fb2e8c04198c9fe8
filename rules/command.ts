// The command stage: any tool runs in a scratch folder, on copies of the files that it reads.

import { closeSync, openSync, readSync } from "node:fs";
import { basename, isAbsolute, relative, resolve } from "node:path";
import type { Invocation, Label } from "../src/engine/actions/action.ts";
import { BuildError } from "../src/engine/errors.ts";
import { all, type Context, type Task } from "../src/engine/tasks/task.ts";
import { statOf } from "../src/system/stamp.ts";
import { Probe } from "../src/toolchain/probe.ts";
import type { Command } from "../src/workspace/model.ts";
import { withFolderInputs } from "./folders.ts";
import { sharedLibrariesOf } from "./host.ts";
import { followLinks } from "./links.ts";
import type { Plan } from "./plan.ts";
import { absoluteOutputError, filesNamed, fromWorkdir, stage, wordsAndValues } from "./staging.ts";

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
    for (const word of words.filter(isAbsolute)) refuseUnlistedFolder(context, plan, command, word);
    const named = [...command.inputs, ...filesNamed(context, plan, command, words)];
    const inputs = [...new Set([...named, ...named.flatMap((path) => sharedLibrariesOf(plan, path))])];
    const { cwd, ...staged } = await stage(context, plan, { ...command, inputs });
    const probe = new Probe(plan.settings.environment, context);
    const [tool] = command.args;
    const onPath = tool.includes("/") ? [] : probe.placesOf(tool, ownPath(command));
    const builtTools = onPath.filter((path) => plan.producerOf(path) && !outputs.has(path));
    await all(builtTools.map((path) => plan.need(context, path)));
    const work = { commands: [invocationOf(context, plan, probe, command)], cwd, env: command.env };
    await context.run({ label, work, ...staged, resources: command.resources, chainMs: 1000 });
    return null;
  });
}

/** By an absolute path the tool would reach past its scratch folder, and read files that are in no key. */
function refuseUnlistedFolder(context: Context, plan: Plan, { name, workdir, inputs }: Command, word: string): void {
  const folder = followLinks(resolve(word));
  if (!`${folder}/`.startsWith(`${plan.root}/`) || !statOf(folder)?.isDirectory()) return;
  if (inputs.some((path) => followLinks(plan.absolute(path)).startsWith(`${folder}/`))) return;
  context.stat(folder);
  throw new BuildError(
    `command.${name} names a folder by the absolute path ${word}, where no change would be noticed; ` +
      `write "${relative(plan.absolute(workdir), folder) || "."}", and list what it reads there in \`inputs\``,
  );
}

/** The command's own `PATH`, which comes before the user's. */
function ownPath({ env }: Command): string[] | undefined {
  return env.PATH?.split(":").filter(isAbsolute);
}

/** The tool's fingerprint covers its own file and, for a script, the interpreter's. */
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
  const interpreters = interpretersOf(shebang).map(find);
  // A tool of the workspace is among the inputs, and it is that copy which runs.
  if (isPath && !isAbsolute(written)) return { tool: probe.tool(written, [], interpreters), args };
  return { tool: probe.tool(written, [file], interpreters), args: rest };
}

/** What follows `#!` on the first line, if it starts so. */
function shebangOf(file: string): string {
  const start = Buffer.alloc(LONGEST_SHEBANG);
  const descriptor = openSync(file, "r");
  const length = readSync(descriptor, start);
  closeSync(descriptor);
  return /^#![ \t]*([^\n]*)/.exec(start.toString("utf8", 0, length))?.[1] ?? "";
}

function interpretersOf(shebang: string): string[] {
  const [first, ...rest] = shebang.split(/\s+/);
  if (first === "") return [];
  return basename(first) === "env" ? rest.filter((word) => /^[^-=][^=]*$/.test(word)).slice(0, 1) : [first];
}
