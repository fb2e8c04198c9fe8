// `diderotc`, which is also `dbuild compile`: the reference compiler's flags, products, messages and exit status.

import { relative, resolve } from "node:path";
import { type Digest, digestOf } from "../../cache/digest.ts";
import { IR_EXTENSION } from "../../rules/parse.ts";
import type { Product } from "../../rules/product.ts";
import { SinglePlan } from "../../rules/single.ts";
import { labelText } from "../engine/actions/action.ts";
import { shellLine } from "../engine/execution/shell.ts";
import type { BuildEvent, BuildResult } from "../engine/reporting/events.ts";
import { type Output, type Redated, saveReceipt } from "../engine/tasks/receipt.ts";
import { bundle } from "../installation.ts";
import { entryAt } from "../system/stamp.ts";
import { versionLine } from "../version.ts";
import { annotate } from "./annotations.ts";
import { writeDepfile } from "./depfile.ts";
import { type CompileRequest, flagsHelp, parseFlags } from "./diderotc-flags.ts";
import { productAuthorship, redateProducts, sparingSources } from "./diderotc-products.ts";
import { settingsOf, UsageError, withEngine } from "./engine-setup.ts";
import { formatDiderotcMessage } from "./messages.ts";
import { reportLine, summary } from "./reporter.ts";
import { situationOf } from "./situation.ts";
import { RequestWriter } from "./writing.ts";

const EXTENSIONS = [".diderot", ".ddro", IR_EXTENSION];

/** A log of `--log` begins with the version, which tells it from a file of the user's. */
const LOG_TEXT = /^vis15:/;

const ABOUT = `dbuild's compiler for Diderot, a language for parallel analysis and visualisation of images.
It takes the command line of the Diderot project's diderotc, and keeps its results in dbuild's cache.`;

export function usage(): string {
  const example = "Example:\n  diderotc --exec --target=parallel mip.diderot\n";
  return `usage: diderotc [options] file.diderot\n       dbuild compile [options] file.diderot\n\nOptions:\n${flagsHelp()}\n${example}`;
}

export async function diderotc(args: readonly string[]): Promise<number> {
  const request = parseFlags(args);
  const has = (name: string): boolean => request.switches.has(name);
  if (args.length === 0 || has("--help")) process.stderr.write(usage());
  else if (has("--version")) console.log(versionLine());
  else if (has("--about")) console.log(ABOUT);
  else return compile(request, args);
  return 0;
}

export function singlePlan({ sources, output, target, options }: CompileRequest, args: readonly string[]): SinglePlan {
  if (sources.length !== 1)
    throw new UsageError(sources.length === 0 ? "no source file was given" : "only one source file may be given");
  const [source] = sources;
  const extension = EXTENSIONS.find((candidate) => source.endsWith(candidate));
  if (!extension) throw new UsageError(`the name of the source ${source} must end in ${EXTENSIONS.join(" or ")}`);
  const base =
    (options.kind === "executable" ? output : output?.replace(/\.o(bj)?$/, "")) ?? source.slice(0, -extension.length);
  if (/(^|\/)\.{0,2}$/.test(base)) throw new UsageError(`the products need a name, and "${base}" is a folder's`);
  if (resolve(base) === resolve(source)) throw new UsageError(`the executable would replace the source ${source}`);
  const commandLine = shellLine(["diderotc", ...args]);
  return new SinglePlan({ cwd: process.cwd(), source, base, commandLine, target, options }, settingsOf({}));
}

function warn(text: string): void {
  process.stderr.write(`diderotc: warning: ${text}\n`);
}

function compile(request: CompileRequest, args: readonly string[]): Promise<number> {
  const { switches, depfile } = request;
  const whole = singlePlan(request, args);
  const plan = sparingSources(whole, warn);
  const { source } = plan.only;
  const nameOf = (file: string): string => (file === plan.absolute(source) ? source : relative(plan.root, file));
  const log = [`${versionLine()}\n${plan.buildCommand()}\n`];
  const note = (text: string, isShown: boolean): void => {
    log.push(text);
    if (isShown) process.stderr.write(text);
  };
  const [verbose, stats, logs] = ["--verbose", "--stats", "--log"].map((name) => switches.has(name));
  const thorough = verbose || stats || logs;
  const onEvent = (event: BuildEvent): void => {
    if (event.type === "message") {
      annotate(event.message, process.stderr);
      note(formatDiderotcMessage(event.message, nameOf), true);
    } else if (event.type === "started") {
      for (const line of event.commands) note(`${labelText(event.label)}: ${line}\n`, verbose);
    } else if (event.type === "finished") {
      note(reportLine(event.report, {}), verbose || stats);
    }
  };
  return withEngine({}, async ({ engine, options, signal }) => {
    const authorship = productAuthorship(engine.store);
    const result = await engine.build(plan.goals(plan.workspace), { signal, onEvent, authorship, thorough });
    note(`${summary(result, {})}\n`, verbose || stats);
    const files = result.ok ? redateProducts(plan, authorship, result.observed) : undefined;
    const writer = new RequestWriter(engine.store, undefined, warn);
    if (logs) writer.report(`${plan.base}.log`, log.join(""), LOG_TEXT);
    if (!result.ok) return 1;
    if (depfile) {
      const text = writeDepfile(writer, depfile, plan, result.values[0] as Product);
      files?.set(resolve(depfile), digestOf(text));
    }
    // A receipt can neither report actions, nor upload, nor tell whether a hand-written listing is still in the way.
    const doesMore = thorough || options.remote?.writable || plan !== whole;
    if (files && result.reusable && !doesMore && bundle) leaveReceipt(args, result, files, nameOf);
    return 0;
  });
}

/** Lets the same command be answered at once for as long as no file changes. `files` are the digests of what it leaves. */
function leaveReceipt(
  args: readonly string[],
  { observed, messages }: BuildResult,
  files: ReadonlyMap<string, Digest>,
  nameOf: (file: string) => string,
): void {
  const redated: Redated[] = [];
  for (const [path, digest] of files) {
    const stats = entryAt(path);
    if (!stats?.isFile()) return;
    redated.push({ path, digest, mode: stats.mode });
  }
  const output: Output[] = [];
  const stderr = { write: (text: string) => output.push([2, text]) };
  for (const message of messages.filter(({ once }) => !once)) {
    annotate(message, stderr);
    stderr.write(formatDiderotcMessage(message, nameOf));
  }
  const stamps = [...observed].filter(([path]) => !files.has(path));
  saveReceipt({ situation: situationOf(["compile", ...args]), stamps, redated, output });
}
