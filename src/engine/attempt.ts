// An attempt is one pass over a build's goals; a build makes another if it loses a blob. This is what the parts of the
// engine share during one.

import type { Digest } from "../../cache/digest.ts";
import type { Stamp } from "../system/stamp.ts";
import type { Files } from "./files.ts";
import type { Authorship } from "./outputs/ownership.ts";
import type { Journal } from "./reporting/journal.ts";

export interface BuildMode {
  /** The workspace's folder, under which the history of its actions and the list of its outputs are kept. */
  readonly root?: string;
  /** Where there is no workspace, tells which files an output may replace. */
  readonly authorship?: Authorship;
  /** After a failure, go on with all that does not depend on it. */
  readonly keepGoing?: boolean;
  /** Start no process and change nothing, but report what would happen. */
  readonly dryRun?: boolean;
  /** Answer no task from its trace, so that the result reports every action. */
  readonly thorough?: boolean;
  /** If set, outputs are not written to the workspace, and their digests go here by path. `dbuild verify` uses it. */
  readonly withhold?: Map<string, Digest>;
}

export interface Attempt extends BuildMode {
  readonly signal: AbortSignal;
  /** The user's home, whose files steps find in their own. */
  readonly home?: string;
  readonly files: Files;
  readonly journal: Journal;
  /** An earlier attempt lost a blob, so a cache hit counts only once its blobs are pinned. */
  readonly pinsHits: boolean;
  readonly keys: Set<Digest>;
  readonly observed: Map<string, Stamp>;
  failed: boolean;
  lostBlob: boolean;
  /** False once a file has changed under a running action. */
  settled: boolean;
  /** False once an action's result has not been stored, so that the next build must run it again. */
  reusable: boolean;
}

export function isEnding(attempt: Attempt): boolean {
  return attempt.signal.aborted || (attempt.failed && !attempt.keepGoing);
}
