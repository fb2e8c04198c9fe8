// A task is an async function that looks at files, needs other tasks and runs actions. Rules are written as tasks.

import type { Stats } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Digest } from "../../../cache/digest.ts";
import type { Action, ActionOutput, Artifact, Label } from "../actions/action.ts";
import { LostBlob, Stopped } from "../errors.ts";
import type { Piece } from "../outputs/collect.ts";
import type { Message } from "../reporting/events.ts";

/**
 * `run` may depend only on `id`, on `fingerprint` and on what it learns through its context, and must give JSON.
 * The engine keeps a trace of those, and does not call `run` again while the trace holds.
 */
export interface Task<T> {
  /** Unique among all workspaces. */
  readonly id: string;
  /** A digest of the settings that `id` leaves out. A stored trace holds only while this is the same. */
  readonly fingerprint?: string;
  /** What the error for a dependency cycle calls this task. */
  readonly name?: string;
  /** Its last action, which is reported as skipped if the task does not get that far. */
  readonly label?: Label;
  /** Set for a task that runs no action, even through others. Thorough builds and dry runs then use its trace too. */
  readonly probe?: boolean;
  /** Makes its trace list the files of all the tasks that it needs, each once, which is quicker where they overlap. */
  readonly selfContained?: boolean;
  run(context: Context): Promise<T>;
}

/** Paths are absolute. A method that fails throws, and the task ends as failed; so does a `BuildError`. */
export interface Context {
  /** Aborts when the build is cancelled. */
  readonly signal: AbortSignal;
  /** The first build in which a task is needed runs it; all who need it share the value. */
  need<T>(task: Task<T>): Promise<T>;
  /** Takes the action's outputs from a cache, or runs it, and delivers them. */
  run(action: Action): Promise<ActionOutput>;
  /** An artifact's text. Empty if a dry run has left it unknown. */
  text(artifact: Artifact): Promise<string>;
  /** Makes the task depend on a file or on a folder's listing. Call it before reading by other means. */
  stat(path: string): Stats | undefined;
  /** Nothing if there is no such file. */
  digest(path: string): Digest | undefined;
  /** Like `stat`, but gives the path to read, which in a dry run may be the cache's copy. */
  readable(path: string): string;
  /** Whether a dry run has skipped the action that would write this file. */
  isUnknown(path: string): boolean;
  /** What a folder would hold, if a dry run has skipped restoring it. */
  foreseen(folder: string): readonly Piece[] | undefined;
  /** Whether an earlier build wrote this file, and nobody has touched it since. */
  wasBuilt(path: string): boolean;
  /** The message is repeated whenever the task is answered from its trace. */
  say(message: Message): void;
}

/** Waits until the actions that were just asked for have started, so that what follows happens beside their processes. */
export async function onceStarted(): Promise<void> {
  // The queue gathers actions during one turn of the event loop, and starts them in the next.
  await nextTurn();
  await nextTurn();
}

/** Like `Promise.all`, but nothing is still running when it fails. */
export async function all<T extends readonly unknown[] | []>(
  promises: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  const outcomes = await Promise.allSettled(promises);
  const errors = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason] : []));
  // Prefer a real error to `Stopped`, which only says that some other failure has been reported already.
  const unreported = errors.find((error) => !(error instanceof Stopped) || error instanceof LostBlob);
  if (unreported) throw unreported;
  return Promise.all(promises);
}
