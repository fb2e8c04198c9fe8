// A build's timeline in the format that chrome://tracing and Perfetto show, with the critical path on a row of its own.

import { labelText } from "../engine/actions/action.ts";
import type { ActionReport } from "../engine/reporting/events.ts";
import { chains } from "../engine/reporting/history.ts";

/** The trace's name in the build folder, where it goes unless `--trace` names a file. */
export const TRACE_NAME = "trace.json";

/** Tells a trace of dbuild's from any other file. */
export const TRACE_TEXT =
  /^\{"traceEvents":\[\{"name":"thread_name","ph":"M","pid":1,"tid":0,"args":\{"name":"critical path"/;

export function criticalPath(reports: readonly ActionReport[]): ActionReport[] {
  const lengths = chains(reports, (report) => report.ms);
  const byId = new Map(reports.map((report) => [labelText(report.label), report]));
  const path: ActionReport[] = [];
  let id: string | undefined = [...lengths].sort(([, a], [, b]) => b.ms - a.ms)[0]?.[0];
  for (; id !== undefined; id = lengths.get(id)?.next) path.push(byId.get(id) as ActionReport);
  return path.filter((report) => report.ms > 0);
}

export function chromeTrace(reports: readonly ActionReport[]): string {
  const critical = criticalPath(reports);
  const slice = (report: ActionReport, tid: number): object => ({
    name: labelText(report.label),
    cat: tid === 0 ? "critical path" : report.label.stage,
    ph: "X",
    ts: Math.round(report.startMs * 1000),
    dur: Math.round(report.ms * 1000),
    pid: 1,
    tid,
    args: { ...report.label, outcome: report.outcome, reasons: report.reasons, critical: critical.includes(report) },
  });
  const rowEnds: number[] = [];
  const timed = reports.filter((report) => report.ms > 0).sort((a, b) => a.startMs - b.startMs);
  const slices = timed.map((report) => {
    const free = rowEnds.findIndex((end) => end <= report.startMs);
    const row = free < 0 ? rowEnds.length : free;
    rowEnds[row] = report.startMs + report.ms;
    return slice(report, row + 1);
  });
  const rows = ["critical path", ...rowEnds.map((_, row) => `job ${row + 1}`)];
  const names = rows.map((name, tid) => ({ name: "thread_name", ph: "M", pid: 1, tid, args: { name } }));
  return JSON.stringify({ traceEvents: [...names, ...slices, ...critical.map((report) => slice(report, 0))] });
}
