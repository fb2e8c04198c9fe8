// Tells the user about a build: as plain lines, with colour and live progress on a terminal, or as one line of JSON.

import { relative } from "node:path";
import { labelText } from "../engine/actions/action.ts";
import type { BuildRequest, Engine } from "../engine/engine.ts";
import type { ActionReport, BuildEvent, BuildResult, Outcome } from "../engine/reporting/events.ts";
import type { Task } from "../engine/tasks/task.ts";
import type { Outcome as Checked, Problem } from "../workspace/model.ts";
import { formatProblem } from "../workspace/problem.ts";
import { annotate } from "./annotations.ts";
import { formatMessage } from "./messages.ts";
import { aboveProgress, Progress } from "./terminal/progress.ts";
import { isLive, PLAIN, paletteOf } from "./terminal/style.ts";

/** Shows one build to the user, from its first event to its summary. */
export interface Reporter {
  readonly event: (event: BuildEvent) => void;
  finish(result: BuildResult): void;
  /** Called in place of `finish`. It takes the progress off the screen, and prints no summary. */
  abandon?(): void;
}

export interface Sink {
  write(text: string): unknown;
  readonly isTTY?: boolean;
  readonly columns?: number;
}

export interface Streams {
  readonly stdout: Sink;
  readonly stderr: Sink;
}

export interface ReportOptions {
  readonly json?: boolean;
  readonly verbose?: boolean;
  readonly dryRun?: boolean;
  /** The build only prepares for the command's real work: it reports on standard error, and not at all if it is up to date. */
  readonly aside?: boolean;
}

/** Builds the goals, and reports on that from start to end. */
export async function reportedBuild<T>(
  engine: Engine,
  goals: readonly Task<T>[],
  request: BuildRequest,
  options: ReportOptions,
): Promise<BuildResult<T>> {
  const reporter = createReporter(options);
  const result = await engine.build(goals, { ...request, onEvent: reporter.event });
  reporter.finish(result);
  return result;
}

export function createReporter(options: ReportOptions, streams: Streams = process): Reporter {
  const terminal = options.json || options.aside ? streams.stderr : streams.stdout;
  if (!isLive(terminal)) return lineReporter(options, streams);
  const progress = new Progress(terminal);
  const lines = lineReporter(options, {
    stdout: progress.above(streams.stdout),
    stderr: progress.above(streams.stderr),
  });
  return {
    event(event) {
      progress.event(event);
      lines.event(event);
    },
    finish(result) {
      progress.stop();
      lines.finish(result);
    },
    abandon: () => progress.stop(),
  };
}

function lineReporter(options: ReportOptions, streams: Streams): Reporter {
  const cwd = process.cwd();
  const progress = options.json || options.aside ? streams.stderr : streams.stdout;
  const palette = paletteOf(progress);
  return {
    event(event) {
      if (event.type === "message") {
        const sink = event.message.kind === "stdout" ? progress : streams.stderr;
        sink.write(formatMessage(event.message, cwd, paletteOf(sink)));
        annotate(event.message, streams.stderr);
      } else if (event.type === "started" && options.verbose) {
        for (const command of event.commands) progress.write(`${labelText(event.label)}: ${command}\n`);
      } else if (event.type === "finished" && !options.json && isWorthALine(event.report, options)) {
        progress.write(reportLine(event.report, options, palette));
      }
    },
    finish(result) {
      if (options.json) streams.stdout.write(jsonLine(result, cwd));
      else if (!(options.aside && result.ok)) {
        progress.write(`${palette.bold((result.ok ? palette.green : palette.red)(summary(result, options)))}\n`);
      }
    },
  };
}

/** Ends a command with status 2, once the mistakes in its manifest or command line have been printed. */
export class Refused extends Error {}

/** Gives the checked value, or reports the mistakes in the manifest or command line and ends the command. */
export function valueOrRefuse<T>(checked: Checked<T>, options: ReportOptions): T {
  if (checked.ok) return checked.value;
  reportProblems(checked.problems, options);
  throw new Refused();
}

export function reportProblems(problems: readonly Problem[], options: ReportOptions): void {
  const errors = problems.map((problem) => formatProblem(problem, process.cwd()));
  for (const { message, place } of problems) {
    annotate({ kind: "error", text: message, file: place?.file, span: place }, process.stderr);
  }
  process.stderr.write(errors.map((error) => `${error}\n`).join(""));
  if (options.json) process.stdout.write(`${JSON.stringify({ ok: false, actions: [], errors })}\n`);
}

export function warn(text: string): void {
  aboveProgress(process.stderr).write(`dbuild: warning: ${text}\n`);
}

function isWorthALine({ outcome, label, would }: ActionReport, { verbose }: ReportOptions): boolean {
  if (verbose || would === "run") return true;
  const isVisibleHit = label.stage === "link" || label.stage === "run" || label.stage === "command";
  return outcome === "ran" || outcome === "failed" || (outcome !== "fresh" && isVisibleHit);
}

export function reportLine(
  { outcome, would, label, ms, reasons }: ActionReport,
  { verbose, dryRun }: ReportOptions,
  { red, green, cyan, dim } = PLAIN,
): string {
  const verb = would ? `would ${would}` : outcome;
  const time = outcome === "ran" ? `, ${formatTime(ms)}` : "";
  const why = (verbose || dryRun) && reasons.length > 0 ? `: ${reasons.slice(0, 3).join("; ")}` : "";
  const tint = outcome === "failed" ? red : outcome === "ran" ? green : cyan;
  return `${tint(verb.padEnd(dryRun ? 13 : 8))} ${labelText(label)}${time || why ? dim(time + why) : ""}\n`;
}

export function summary({ ok, cancelled, actions, ms }: BuildResult, { dryRun }: ReportOptions): string {
  if (cancelled) return "interrupted";
  const count = (verb: Outcome | "run" | "restore"): number =>
    actions.filter(({ outcome, would }) => (would ?? outcome) === verb).length;
  const verbs = ["failed", "skipped", "ran", "restored", "fetched", "run", "restore"] as const;
  const counts = verbs
    .filter(count)
    .map((verb) => `${count(verb)} ${verb === "run" || verb === "restore" ? "to " : ""}${verb}`);
  if (!ok) return `build failed${counts.length > 0 ? `: ${counts.join(", ")}` : ""}`;
  if (counts.length === 0) return "up to date";
  return dryRun ? counts.join(", ") : `built in ${formatTime(ms)}: ${counts.join(", ")}`;
}

function formatTime(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

type Reported = Pick<BuildResult, "ok" | "actions" | "messages">;

export function jsonLine(result: Reported, cwd: string): string {
  return `${JSON.stringify(jsonOf(result, cwd))}\n`;
}

export function jsonOf({ ok, actions, messages }: Reported, cwd: string): object {
  const listed = actions.map(({ label, outcome, would, ms, reasons }) => ({
    ...label,
    outcome,
    would,
    ms: ms > 0 ? Math.round(ms) : undefined,
    reasons: reasons.length > 0 ? reasons : undefined,
  }));
  const diagnostics = messages
    .filter(({ kind }) => kind === "error" || kind === "warning")
    .map(({ kind, text, file, span }) => ({
      severity: kind,
      message: text,
      file: file && relative(cwd, file),
      ...span,
    }));
  return { ok, actions: listed, diagnostics: diagnostics.length > 0 ? diagnostics : undefined };
}
