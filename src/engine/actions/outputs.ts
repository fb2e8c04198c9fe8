// The files that builds write into a workspace: each appears whole or not at all, and is on record as dbuild's own.

import * as fs from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { Digest } from "../../../cache/digest.ts";
import type { Blob } from "../../../cache/entry.ts";
import { makeFolder } from "../../../cache/folder.ts";
import { isProcessAlive } from "../../../cache/session.ts";
import { LASTING_TOPIC, type Notes, type Store } from "../../../cache/store.ts";
import { causeOf } from "../../system/cause.ts";
import { statOf } from "../../system/stamp.ts";
import type { Attempt } from "../attempt.ts";
import { BuildError, Stopped } from "../errors.ts";
import { type Artifacts, unknownBlob } from "./artifacts.ts";

interface Written {
  readonly digest: Digest;
  /** Tells dbuild's file from one with the same content that the user has touched, or git has checked out. */
  readonly mtimeMs: number;
}

/** What was last written to each path. */
function ledgerOf(store: Store, root: string): Notes<Written> {
  return store.notes(`${LASTING_TOPIC}written ${root}`);
}

const PARTIAL_NAME = /^\.dbuild-(\d+)-\d+\.partial$/;
let partials = 0;

export class OutputWriter {
  private readonly prepared = new Set<string>();
  private readonly ledger: Notes<Written> | undefined;

  constructor(
    private readonly artifacts: Artifacts,
    private readonly attempt: Attempt,
  ) {
    this.ledger = attempt.root === undefined ? undefined : ledgerOf(artifacts.store, attempt.root);
  }

  /** Says whether the file had to be written. */
  async deliver(blob: Blob, path: string): Promise<boolean> {
    const { files, dryRun, withhold } = this.attempt;
    if (withhold) {
      withhold.set(path, blob.digest);
      return false;
    }
    const stats = files.stat(path);
    if (
      stats?.size === blob.size &&
      files.isExecutable(path) === blob.executable &&
      files.digest(path) === blob.digest
    ) {
      if (!dryRun && !this.isUntouched(path)) this.ledger?.set(path, { digest: blob.digest, mtimeMs: stats.mtimeMs });
      return false;
    }
    if (dryRun) this.pretend(blob, path);
    else await this.write(blob, path);
    return true;
  }

  /** Later actions of a dry run read the cache's copy, if that has been fetched. */
  private pretend(blob: Blob, path: string): void {
    const { files } = this.attempt;
    const stored = this.artifacts.store.blobs.pathOf(blob);
    if (statOf(stored)) files.assume(path, blob, stored);
    else files.assume(path, { ...blob, digest: unknownBlob(blob.digest).digest });
  }

  private async write(blob: Blob, path: string): Promise<void> {
    const { files } = this.attempt;
    if (files.stat(path)?.isFile() === false) {
      throw new BuildError("cannot write this output: something other than a file is there", path);
    }
    const partial = join(dirname(path), `.dbuild-${process.pid}-${partials++}.partial`);
    try {
      this.prepare(dirname(path));
      await this.artifacts.copy(blob, partial);
      // The kernel would date it by a clock that ticks, and a later write could repeat that date: see `Files.wrote`.
      const now = Date.now() / 1000;
      fs.utimesSync(partial, now, now);
      const written = fs.statSync(partial);
      this.ledger?.set(path, { digest: blob.digest, mtimeMs: written.mtimeMs });
      fs.renameSync(partial, path);
      files.wrote(path, blob.digest, written);
    } catch (error) {
      if (statOf(partial)) fs.rmSync(partial);
      throw error instanceof Stopped ? error : new BuildError(`cannot write this output: ${causeOf(error)}`, path);
    }
  }

  /** Whether the file is just as some build left it. */
  isUntouched(path: string): boolean {
    const { files } = this.attempt;
    const written = this.ledger?.get(path);
    return (
      written !== undefined && files.stat(path)?.mtimeMs === written.mtimeMs && files.digest(path) === written.digest
    );
  }

  /** Also removes what a killed build left half written. */
  private prepare(folder: string): void {
    if (this.prepared.has(folder)) return;
    makeFolder(folder);
    for (const name of fs.readdirSync(folder)) {
      const pid = PARTIAL_NAME.exec(name)?.[1];
      if (pid && !isProcessAlive(Number(pid))) fs.rmSync(join(folder, name), { force: true });
    }
    this.prepared.add(folder);
  }
}

/** The recorded outputs that `matches` and that still hold what was written. All that match are forgotten. */
export function ownFiles(
  store: Store,
  root: string,
  matches: (path: string, isTouched: () => boolean) => boolean,
): string[] {
  const ledger = ledgerOf(store, root);
  return ledger.all().flatMap(([path, { digest, mtimeMs }]) => {
    if (!matches(path, () => statOf(path)?.mtimeMs !== mtimeMs)) return [];
    ledger.delete(path);
    return statOf(path)?.isFile() && store.hasher.both(path).digest === digest ? [path] : [];
  });
}

/** Removes files, and the folders that this empties, but nothing that a link leads to outside `root`. */
export function removeInside(root: string, paths: Iterable<string>): string[] {
  const realRoot = fs.realpathSync(root);
  const isInside = (folder: string): boolean => relative(realRoot, fs.realpathSync(folder)).split(sep)[0] !== "..";
  const removed = [...new Set(paths)].filter((path) => statOf(path)?.isFile() && isInside(dirname(path)));
  for (const path of removed) fs.rmSync(path, { force: true });
  for (const start of new Set(removed.map(dirname))) {
    try {
      for (let folder = start; folder.length > root.length; folder = dirname(folder)) fs.rmdirSync(folder);
    } catch {
      // It holds other files, or is a link.
    }
  }
  return removed;
}
