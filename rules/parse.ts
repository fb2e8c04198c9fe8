// The parse stage: a source and the descriptions of its proxy images become IR. All targets share it.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { CompileOptions, Diagnostic, FileReference } from "../src/compiler/api.ts";
import type { Artifact, Input, Label, Printed } from "../src/engine/actions/action.ts";
import { BuildError } from "../src/engine/errors.ts";
import type { Message } from "../src/engine/reporting/events.ts";
import { all, type Context, type Task } from "../src/engine/tasks/task.ts";
import { pathOf } from "../src/nrrd/names.ts";
import { type BuildOptions, type Program, TARGET_NAMES, type TargetName } from "../src/workspace/model.ts";
import type { ParseArgument } from "./functions.ts";
import type { Plan } from "./plan.ts";
import { describeProxies } from "./proxies.ts";

export const IR_EXTENSION = ".dir";

/**
 * A source above this size is refused before it is hashed, in case it is a volume that was named by mistake. The
 * compiler's own limit is far lower.
 */
export const MOST_SOURCE_BYTES = 64 << 20;
/** Parsing gets the highest priority: all else waits for it, and it gives the errors that the user is waiting for. */
const FIRST = 1e9;

export interface Parsed {
  readonly ir: Artifact;
  readonly positions: Artifact;
  /** What the program loads when it runs. */
  readonly files: readonly FileReference[];
  /** The names with which the files that it writes by default begin. */
  readonly outputNames: readonly string[];
  /** Whether its strands must take their steps together. */
  readonly stepped: boolean;
  /** Of a draft that could be made: the words that its inputs must be given. */
  readonly draftValues?: Readonly<Record<string, readonly string[]>>;
}

/** A `draft` has the source's numbers as inputs: see `src/compiler/draft.ts`. */
export function parseTask(plan: Plan, program: Program, target: TargetName, draft?: true): Task<Parsed> {
  const options = compileOptions(program.options[target]);
  const isAlike = (other: TargetName): boolean =>
    program.options[other] === program.options[target] ||
    isDeepStrictEqual(compileOptions(program.options[other]), options);
  // Targets with the same options share the task. It names a target only if those are not the options of most.
  const alike = TARGET_NAMES.filter(isAlike);
  const label: Label = {
    stage: "parse",
    program: program.name,
    target: alike.length > TARGET_NAMES.length / 2 ? undefined : alike[0],
    part: draft && "draft",
  };
  return plan.task(label, undefined, async (context) => {
    const file = plan.absolute(program.source);
    await plan.need(context, file);
    if ((context.stat(file)?.size ?? 0) > MOST_SOURCE_BYTES) throw new BuildError("the source is too large", file);
    const isIr = file.endsWith(IR_EXTENSION);
    const references = isIr ? [] : await scan(context, label, file, options);

    const proxies = references.filter(({ kind }) => kind === "image");
    const paths = proxies.map(({ path }) => resolve(plan.absolute(program.workdir), pathOf(path)));
    await all(paths.map((path) => plan.need(context, path)));
    const image = await describeProxies(context, plan, program, proxies, { label, narrowImages: options.narrowImages });
    // A dry run cannot describe a proxy that it did not make. As an input, that leaves the IR unknown too.
    const unknown = paths
      .filter((path) => context.isUnknown(path))
      .map((path): [string, Input] => [path, { file: path }]);
    const { outputs } = await context.run({
      label,
      work: { function: "parse", argument: { ...options, isIr, image, draft } satisfies ParseArgument },
      inputs: { source: { file }, ...Object.fromEntries(unknown) },
      outputs: ["ir", "positions", "files"],
      after: paths,
      describe: (printed) => diagnosticsOf(printed, file, context.readable(file)),
      chainMs: FIRST,
      rehearsed: !draft,
    });
    const files = await context.text(outputs.files);
    const described = files ? JSON.parse(files) : { files: references, outputNames: [], stepped: false };
    return { ir: outputs.ir, positions: outputs.positions, ...described };
  });
}

export function compileOptions({
  double,
  longInt,
  constants,
  debugger: keepsState,
  narrowImages,
  samples,
  optimize,
}: BuildOptions): CompileOptions {
  return { double, longInt, constants, debugger: keepsState, narrowImages, optimize, ...(samples && { samples }) };
}

/** Finds the files that the source names, since they may have to be made before it can be compiled. */
async function scan(context: Context, label: Label, file: string, options: CompileOptions): Promise<FileReference[]> {
  const work = { function: "scan", argument: options };
  const { outputs } = await context.run({
    label,
    work,
    inputs: { source: { file } },
    outputs: ["files"],
    hidden: true,
    rehearsed: true,
    chainMs: FIRST,
  });
  return JSON.parse((await context.text(outputs.files)) || "[]");
}

function diagnosticsOf({ stdout }: Printed, file: string, readable: string): Message[] {
  return stdout ? messagesOf(JSON.parse(stdout), file, new TextDecoder().decode(readFileSync(readable))) : [];
}

export function messagesOf(diagnostics: readonly Diagnostic[], file: string, source: string): Message[] {
  const lines = source.split(/\r\n|\r|\n/);
  return diagnostics.map(({ severity, message, range }) => ({
    kind: severity,
    text: message,
    file,
    span: range,
    sourceLine: range && lines[range.line - 1],
  }));
}
