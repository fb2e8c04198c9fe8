// What a build tells those who watch it, as it goes and at its end.

import type { Digest } from "../../../cache/digest.ts";
import type { Stamp } from "../../system/stamp.ts";
import type { Label } from "../actions/action.ts";

export type Outcome = "ran" | "fresh" | "restored" | "fetched" | "failed" | "skipped";

/** Lines and columns count from 1, columns in code points. The end is just past the last character. */
export interface Span {
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
}

export interface Message {
  /** `stdout` and `stderr` are what a process printed, verbatim. */
  readonly kind: "error" | "warning" | "stdout" | "stderr";
  readonly text: string;
  /** Absolute. */
  readonly file?: string;
  readonly span?: Span;
  /** The text of the span's first line. */
  readonly sourceLine?: string;
  /** The action that it came from. */
  readonly label?: Label;
  /** Set if the message tells of something that this very build did, so that a later build must not repeat it. */
  readonly once?: boolean;
}

export interface ActionReport {
  readonly label: Label;
  readonly outcome: Outcome;
  /** In a dry run, what a build would do with this skipped action. */
  readonly would?: "run" | "restore";
  /** Why it was not fresh. */
  readonly reasons: readonly string[];
  /** When it began, from the start of the build, and how long it took. Zero unless it ran or failed. */
  readonly startMs: number;
  readonly ms: number;
  /** The `labelText` of each action whose outputs it read. */
  readonly after: readonly string[];
  /** The absolute paths of the files that it read, apart from the system's, and of those that it delivers. */
  readonly reads: readonly string[];
  readonly writes: readonly string[];
}

export type BuildEvent =
  /** So many of the goals have been reached, or given up. */
  | { readonly type: "progress"; readonly reached: number; readonly total: number }
  /** An action was in no cache, and waits for its turn to run. */
  | { readonly type: "queued"; readonly label: Label }
  /** `commands` are fit for a shell. */
  | { readonly type: "started"; readonly label: Label; readonly commands: readonly string[] }
  /** Also for actions that were never queued. */
  | { readonly type: "finished"; readonly report: ActionReport }
  | { readonly type: "message"; readonly message: Message };

export interface BuildResult<T = unknown> {
  readonly ok: boolean;
  readonly cancelled: boolean;
  /** What each goal gave, in their order; nothing for one that failed. */
  readonly values: readonly (T | undefined)[];
  /** The actions of tasks that were answered from their traces are left out, unless the build was `thorough`. */
  readonly actions: readonly ActionReport[];
  /** The messages of all actions, including the stored warnings of those that did not have to run. */
  readonly messages: readonly Message[];
  /** The cache entries that it used. */
  readonly keys: ReadonlySet<Digest>;
  /** The result stands for as long as these files keep their stamps. */
  readonly observed: ReadonlyMap<string, Stamp>;
  /** False if a step must run again even so, since what it read is unknown. */
  readonly reusable: boolean;
  readonly ms: number;
}
