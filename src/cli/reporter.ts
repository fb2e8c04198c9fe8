// Tells the user about a build: as plain lines, or as one line of JSON.

import { relative } from "node:path";
import { labelText } from "../engine/action.ts";
import type { ActionReport, BuildEvent, BuildResult, Outcome } from "../engine/events.ts";
import { formatProblem, type Problem } from "../workspace/index.ts";
import { formatMessage } from "./messages.ts";

/** For one build. */
export interface Reporter {
  event(event: BuildEvent): void;
  finish(result: BuildResult): void;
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
  /** Standard output belongs to something else, and a build with nothing to do says nothing. */
  readonly aside?: boolean;
}

export function createReporter(options: ReportOptions, streams: Streams = process): Reporter {
  const cwd = process.cwd();
  const progress = options.json || options.aside ? streams.stderr : streams.stdout;
  return {
    event(event) {
      if (event.type === "message") {
        (event.message.kind === "stdout" ? progress : streams.stderr).write(formatMessage(event.message, cwd));
      } else if (event.type === "started" && options.verbose) {
        for (const command of event.commands) progress.write(`${labelText(event.label)}: ${command}\n`);
      } else if (event.type === "finished" && !options.json && isWorthALine(event.report, options)) {
        progress.write(reportLine(event.report, options));
      }
    },
    finish(result) {
      if (options.json) streams.stdout.write(jsonLine(result, cwd));
      else if (!(options.aside && result.ok)) progress.write(`${summary(result, options)}\n`);
    },
  };
}

export function reportProblems(problems: readonly Problem[], options: ReportOptions): void {
  const errors = problems.map((problem) => formatProblem(problem, process.cwd()));
  process.stderr.write(errors.map((error) => `${error}\n`).join(""));
  if (options.json) process.stdout.write(`${JSON.stringify({ ok: false, actions: [], errors })}\n`);
}

export function warn(text: string): void {
  process.stderr.write(`dbuild: warning: ${text}\n`);
}

function isWorthALine({ outcome, label, would }: ActionReport, { verbose }: ReportOptions): boolean {
  if (verbose || would === "run") return true;
  const isVisibleHit = label.stage === "link" || label.stage === "run" || label.stage === "command";
  return outcome === "ran" || outcome === "failed" || (outcome !== "fresh" && isVisibleHit);
}

export function reportLine(
  { outcome, would, label, ms, reasons }: ActionReport,
  { verbose, dryRun }: ReportOptions,
): string {
  const verb = would ? `would ${would}` : outcome;
  const time = outcome === "ran" ? `, ${formatTime(ms)}` : "";
  const why = (verbose || dryRun) && reasons.length > 0 ? `: ${reasons.slice(0, 3).join("; ")}` : "";
  return `${verb.padEnd(dryRun ? 13 : 8)} ${labelText(label)}${time}${why}\n`;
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

export function formatTime(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function jsonLine({ ok, actions, messages }: BuildResult, cwd: string): string {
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
  return `${JSON.stringify({ ok, actions: listed, diagnostics: diagnostics.length > 0 ? diagnostics : undefined })}\n`;
}
