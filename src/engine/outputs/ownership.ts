// Tells the files that builds wrote from all others, and clears an output's place without destroying any of the others.

import { chmodSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import type { Digest } from "../../../cache/digest.ts";
import { hasEntry, statOf } from "../../system/stamp.ts";
import { membersOf } from "../../system/walk.ts";
import { BuildError } from "../errors.ts";
import type { Aside } from "./aside.ts";

/** What is known of earlier writes. `OutputRecord` is the one for a workspace. */
export interface Authorship {
  /** `digest` is absent for a folder. */
  wrote(path: string, digest: Digest | undefined, mtimeMs: number): boolean;
  /** Anything, if dbuild has written to the path before. */
  latest(path: string): unknown;
}

export class Ownership {
  constructor(
    private readonly authorship: Authorship,
    private readonly aside: Aside,
    private readonly digestOf: (path: string) => Digest | undefined,
  ) {}

  /** `stats` are of the path itself, and not of where it leads: no build writes a link. */
  isOwn(path: string, stats: Stats): boolean {
    if (stats.isDirectory()) return this.authorship.wrote(path, undefined, stats.mtimeMs);
    const digest = stats.isFile() ? this.digestOf(path) : undefined;
    return digest !== undefined && this.authorship.wrote(path, digest, stats.mtimeMs);
  }

  /** Moves aside all that dbuild did not write at `output` or in it. What stays may be replaced. */
  rescue(output: string): void {
    if (!hasEntry(output)) return;
    if (isStream(output)) throw new BuildError("cannot write this output: a device, pipe or socket is there", output);
    const members = membersOf(output, "list links").map(({ path, stats }) => ({ path: join(output, path), stats }));
    // A folder stays if anything in it does. Going backwards meets a folder after all that it holds.
    const staying = new Set<string>();
    for (const { path, stats } of members.toReversed()) {
      if (staying.has(path) || this.isOwn(path, stats)) staying.add(path).add(dirname(path));
    }
    for (const { path, stats } of members) {
      if (staying.has(path)) makeWritable(path, stats);
      else if (path === output || staying.has(dirname(path))) this.aside.move(path, this.reason(path, stats), output);
    }
  }

  private reason(path: string, stats: Stats): string {
    if (stats.isFile() && this.authorship.latest(path)) return "this output was changed after dbuild wrote it";
    const kind = stats.isDirectory() ? "folder" : stats.isSymbolicLink() ? "link" : "file";
    return `this ${kind} is where an output goes, and dbuild did not write it`;
  }
}

/** Whether the path stands for a device, a pipe or the like. `/dev/stdout` does even when that goes to a file. */
export function isStream(path: string): boolean {
  const stats = statOf(path);
  return /^\/(proc\/|dev\/(std|fd\/))/.test(path) || (stats !== undefined && !stats.isFile() && !stats.isDirectory());
}

/** A step may have made a folder read-only, and nothing can be taken out of such a one. */
export function makeWritable(path: string, stats: Stats): void {
  if (stats.isDirectory() && (stats.mode & 0o200) === 0) chmodSync(path, stats.mode | 0o700);
}
