// The history of a workspace's actions, for `dbuild explain` and for scheduling: each one's last key as a record, how
// long it took, and why it last ran.

import type { Digest } from "../../../cache/digest.ts";
import type { Notes, Store } from "../../../cache/store.ts";
import { type Label, labelText } from "../actions/action.ts";
import type { KeyRecord } from "../actions/key.ts";
import type { ActionReport } from "./events.ts";

export interface Past {
  readonly label: Label;
  /** The key of the action's last success, and below it the record behind that key. */
  readonly key?: Digest;
  readonly record?: KeyRecord;
  readonly ms?: number;
  /** The `labelText` of its parts, which a build that finds its result does not report. */
  readonly parts?: readonly string[];
  /** From its start to the end of the longest chain of actions that wait for it. */
  readonly chainMs?: number;
  /** The last time that it was not fresh. `build` is when that build began, by `Date.now()`. */
  readonly last?: { readonly build: number; readonly outcome: string; readonly reasons: readonly string[] };
}

export function historyOf(store: Store, root = ""): Notes<Past> {
  return store.notes(`history ${root}`);
}

/** For each action, the longest time from its start to the end, and the action that comes next on that chain. */
export function chains(
  reports: readonly ActionReport[],
  timeOf: (report: ActionReport) => number,
): Map<string, { ms: number; next?: string }> {
  const followers = new Map<string, { ms: number; next?: string }>();
  const lengths = new Map<string, { ms: number; next?: string }>();
  // Reports come in the order of dependencies. Going backward, each action is met after all that wait for it.
  for (const report of [...reports].reverse()) {
    const id = labelText(report.label);
    const rest = followers.get(id);
    const ms = timeOf(report) + (rest?.ms ?? 0);
    lengths.set(id, { ms, next: rest?.next });
    for (const earlier of report.after) {
      if (ms > (followers.get(earlier)?.ms ?? 0)) followers.set(earlier, { ms, next: id });
    }
  }
  return lengths;
}

/** Stores how long each action's chain took, so that the next build starts the longest chains first. */
export function recordChains(history: Notes<Past>, reports: readonly ActionReport[]): void {
  const ran = reports.filter((report) => report.outcome === "ran");
  if (ran.length === 0) return;
  const lengths = chains(reports, (report) => report.ms || (history.get(labelText(report.label))?.ms ?? 0));
  for (const id of ran.map((report) => labelText(report.label))) {
    const past = history.get(id);
    if (past) history.set(id, { ...past, chainMs: lengths.get(id)?.ms });
  }
}
