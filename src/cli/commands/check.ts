// `dbuild check`: reports the mistakes in the manifest and in programs. It needs no toolchain, and writes nothing.

import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { Command } from "commander";
import { compileOptions, IR_EXTENSION, MOST_SOURCE_BYTES, messagesOf } from "../../../rules/parse.ts";
import { counted } from "../../compiler/report.ts";
import type { Message } from "../../engine/reporting/events.ts";
import { imagesIn } from "../../lsp/settings.ts";
import { causeOf } from "../../system/cause.ts";
import { DEFAULT_OPTIONS, loadWorkspace, type Program, select, type Workspace } from "../../workspace/index.ts";
import { exiting, type WorkspaceFlags, withExample } from "../flags.ts";
import { formatMessage } from "../messages.ts";
import { jsonLine, valueOrRefuse } from "../reporter.ts";
import { paletteOf } from "../terminal/style.ts";

export function checkCommand(): Command {
  const command = new Command("check")
    .description("report errors and warnings without building")
    .argument("[names...]", "programs, steps or source files (default: all programs)")
    .option("--profile <name>", "a profile of the manifest, or debug or release")
    .option("--json", "print the result as one line of JSON");
  return withExample(command, "dbuild check", "dbuild check mip.diderot").action(exiting(check));
}

async function check(words: string[], flags: WorkspaceFlags): Promise<number> {
  const cwd = process.cwd();
  const files = words.filter((word) => /\.(diderot|ddro|dir)$/.test(word));
  const names = words.filter((word) => !files.includes(word));
  const workspace = valueOrRefuse(loadWorkspace(cwd, { profile: flags.profile }), flags);
  const isFilesOnly = names.length === 0 && files.length > 0;
  const { programs, runs, tests } = valueOrRefuse(select(workspace, names), flags);
  const named = new Set([...programs.map(({ name }) => name), ...[...runs, ...tests].map(({ program }) => program)]);
  const subjects = [
    ...workspace.programs.filter(({ name }) => named.has(name) && !isFilesOnly),
    ...files.flatMap((file) => programsOfFile(workspace, resolve(file))),
  ];

  // Programs that share a source, and targets that share options, would repeat each other's messages.
  const distinct = new Map<string, Message>();
  for (const program of subjects) {
    for (const message of await diagnose(workspace, program)) distinct.set(formatMessage(message, cwd), message);
  }
  const messages = [...distinct.values()];
  for (const message of messages) process.stderr.write(formatMessage(message, cwd, paletteOf(process.stderr)));
  const errors = messages.filter(({ kind }) => kind === "error").length;
  const counts = `${counted(errors, "error")}, ${counted(messages.length - errors, "warning")}`;
  const line = `checked ${counted(subjects.length, "program")}: ${counts}\n`;
  process.stdout.write(flags.json ? jsonLine({ ok: errors === 0, actions: [], messages }, cwd) : line);
  return errors === 0 ? 0 : 1;
}

type Subject = Pick<Program, "source" | "workdir" | "targets"> & { readonly options?: Program["options"] };

/** A file that is not in the workspace is taken as `dbuild compile` would take it. */
function programsOfFile({ root, programs }: Workspace, file: string): Subject[] {
  const found = programs.filter(({ source }) => resolve(root, source) === file);
  return found.length > 0 ? found : [{ source: file, workdir: process.cwd(), targets: [] }];
}

async function diagnose(workspace: Workspace, { source, workdir, targets, options }: Subject): Promise<Message[]> {
  const { compile, compileIr } = await import("../../compiler/index.ts");
  const file = resolve(workspace.root, source);
  let text: string;
  try {
    if (statSync(file).size > MOST_SOURCE_BYTES) return [{ kind: "error", file, text: "the source is too large" }];
    text = new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    const isGenerated = workspace.commands.some(({ outputs }) => outputs.includes(source));
    return [{ kind: isGenerated ? "warning" : "error", file, text: `cannot check it: ${causeOf(error)}` }];
  }
  if (file.endsWith(IR_EXTENSION)) return messagesOf(compileIr(text).diagnostics, file, text);
  const images = imagesIn(resolve(workspace.root, workdir), workspace);
  const all = options && targets.length > 0 ? targets.map((target) => options[target]) : [DEFAULT_OPTIONS];
  const variants = new Map(all.map(compileOptions).map((variant) => [JSON.stringify(variant), variant]));
  return [...variants.values()].flatMap((variant) =>
    messagesOf(compile(text, variant, images).diagnostics, file, text),
  );
}
