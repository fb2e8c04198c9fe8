// Delivers an action's outputs. Each file or folder appears whole or not at all, and is on record as dbuild's own.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { Digest } from "../../../cache/digest.ts";
import { makeFolder, removeFolder } from "../../../cache/folder.ts";
import { causeOf } from "../../system/cause.ts";
import { entryAt, statOf } from "../../system/stamp.ts";
import { membersOf } from "../../system/walk.ts";
import { type Artifacts, unknownBlob } from "../actions/artifacts.ts";
import type { Attempt } from "../attempt.ts";
import { BuildError, Stopped } from "../errors.ts";
import { Aside } from "./aside.ts";
import type { Piece } from "./collect.ts";
import { Ownership } from "./ownership.ts";
import { partialBeside, sweepPartials } from "./partial.ts";
import { OutputRecord, type Written } from "./record.ts";
import { RequestedFiles } from "./requested.ts";

/** Another build may be putting its own folder in the same place. */
const RACES = ["ENOENT", "ENOTEMPTY", "EEXIST"];
const TRIES = 20;

export class OutputWriter {
  private readonly prepared = new Set<string>();
  private opened: { readonly record?: OutputRecord; readonly ownership: Ownership } | undefined;

  constructor(
    private readonly artifacts: Artifacts,
    private readonly attempt: Attempt,
  ) {}

  /** The files on which a task depends once it has delivered `pieces` to `output`. */
  watched(pieces: readonly Piece[], output: string): string[] {
    const { record } = this.open();
    return [...pieces.map(({ path }) => join(output, path)), ...(record ? [record.marker] : [])];
  }

  /** Says whether the output had to be written. */
  async deliver(pieces: readonly Piece[], output: string): Promise<boolean> {
    const { dryRun, withhold } = this.attempt;
    if (withhold) {
      for (const { path, isFolder, blob } of pieces) if (!isFolder) withhold.set(join(output, path), blob.digest);
      return false;
    }
    try {
      const isInPlace = pieces.every((piece) => this.isInPlace(piece, output)) && !hasExtras(pieces, output);
      if (dryRun && !isInPlace) this.pretend(pieces, output);
      else if (!dryRun) await (isInPlace ? this.adopt(pieces, output) : this.write(pieces, output));
      return !isInPlace;
    } catch (error) {
      if (error instanceof Stopped || error instanceof BuildError) throw error;
      throw new BuildError(`cannot write this output: ${causeOf(error)}`, output);
    }
  }

  /** Whether the file is just as some build left it. */
  isUntouched(path: string): boolean {
    const { files } = this.attempt;
    const written = this.open().record?.latest(path);
    return (
      written?.digest !== undefined &&
      files.stat(path)?.mtimeMs === written.mtimeMs &&
      files.digest(path) === written.digest
    );
  }

  /** A build with nothing to deliver does not read the record. */
  private open(): NonNullable<OutputWriter["opened"]> {
    if (this.opened) return this.opened;
    const { root, files, journal, authorship } = this.attempt;
    const { store } = this.artifacts;
    const record = root === undefined ? undefined : new OutputRecord(root, store.index);
    const aside = new Aside(root, (file, text) => journal.say({ kind: "warning", text, file, once: true }));
    // The user may have edited the file since this build first looked at it.
    const digestNow = (path: string): Digest | undefined =>
      files.unchanged(path) ? files.digest(path) : store.hasher.both(path).digest;
    this.opened = {
      record,
      ownership: new Ownership(record ?? authorship ?? new RequestedFiles(store), aside, digestNow),
    };
    return this.opened;
  }

  private isInPlace({ path, isFolder, blob }: Piece, output: string): boolean {
    const { files } = this.attempt;
    const file = join(output, path);
    const stats = files.stat(file);
    if (!stats || entryAt(file)?.isSymbolicLink()) return false;
    // Where the step chose no permissions, the user's stay, unless they are those that an earlier step chose.
    const mode = stats.mode & 0o777;
    if (blob.mode === undefined ? mode === this.open().record?.latest(file)?.mode : mode !== blob.mode) return false;
    if (isFolder) return stats.isDirectory();
    return (
      stats.size === blob.size && files.isExecutable(file) === blob.executable && files.digest(file) === blob.digest
    );
  }

  /** An output that already holds what a build would write is the build's from now on. */
  private adopt(pieces: readonly Piece[], output: string): void {
    const { record } = this.open();
    const written = pieces.map((piece) => writtenOf(piece, output, this.attempt.files.stat(join(output, piece.path))));
    record?.set(
      written.filter(([path, { digest, mtimeMs }]) => {
        const known = record.latest(path);
        return !known || known.digest !== digest || (digest !== undefined && known.mtimeMs !== mtimeMs);
      }),
    );
  }

  /** Later actions of a dry run read the cache's copies, if those have been fetched. */
  private pretend(pieces: readonly Piece[], output: string): void {
    const { files } = this.attempt;
    if (pieces[0].isFolder) files.foreseen.set(output, pieces);
    for (const { path, blob } of pieces.filter(({ isFolder }) => !isFolder)) {
      const stored = this.artifacts.store.blobs.pathOf(blob);
      if (statOf(stored)) files.assume(join(output, path), blob, stored);
      else files.assume(join(output, path), { ...blob, digest: unknownBlob(blob.digest).digest });
    }
  }

  private async write(pieces: readonly Piece[], output: string): Promise<void> {
    const { files } = this.attempt;
    const partial = partialBeside(output);
    this.prepare(dirname(output));
    try {
      const stats = await this.fill(pieces, partial);
      const written = pieces.map((piece, at) => writtenOf(piece, output, stats[at]));
      for (const path of this.replace(output, partial, written)) files.forget(path);
      for (const [at, [path, { digest }]] of written.entries()) {
        if (digest) files.wrote(path, digest, stats[at]);
        else files.forget(path);
      }
    } finally {
      removeFolder(partial);
    }
  }

  private async fill(pieces: readonly Piece[], partial: string): Promise<fs.Stats[]> {
    for (const { path, blob } of pieces.filter(({ isFolder }) => isFolder)) {
      fs.mkdirSync(join(partial, path), (blob.mode ?? 0o777) | 0o700);
    }
    // Copies that wait for a remote cache go on side by side, and all must have ended before a failure is cleaned up.
    const copies = pieces.map(({ path, isFolder, blob }) => isFolder || this.artifacts.copy(blob, join(partial, path)));
    await Promise.allSettled(copies);
    await Promise.all(copies);
    return pieces.map(({ path, isFolder, blob }) => {
      const file = join(partial, path);
      if (isFolder && blob.mode !== undefined) fs.chmodSync(file, blob.mode);
      // The kernel would date the file by a clock that ticks, and a later write could repeat that date: see `Files.wrote`.
      const now = Date.now() / 1000;
      fs.utimesSync(file, now, now);
      return fs.statSync(file);
    });
  }

  /** Puts `partial` in the output's place, and gives the paths of what was there. */
  private replace(output: string, partial: string, written: readonly (readonly [string, Written])[]): string[] {
    const { record, ownership } = this.open();
    const retired = partialBeside(output);
    for (let tries = 1; ; tries++) {
      try {
        const before = entryAt(output) ? membersOf(output, "list links").map(({ path }) => join(output, path)) : [];
        ownership.rescue(output);
        record?.set(written);
        // One rename replaces a file by a file, but not a folder, nor a file by a folder.
        const old = entryAt(output);
        if (old && (old.isDirectory() || statOf(partial)?.isDirectory())) fs.renameSync(output, retired);
        fs.renameSync(partial, output);
        const current = new Set(written.map(([path]) => path));
        record?.forget(before.filter((path) => !current.has(path) && record.latest(path)));
        return before;
      } catch (error) {
        if (tries === TRIES || !RACES.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
      } finally {
        removeFolder(retired);
      }
    }
  }

  private prepare(folder: string): void {
    if (this.prepared.has(folder)) return;
    // A former output may be a file where a folder is needed now.
    let above = folder;
    while (!entryAt(above)) above = dirname(above);
    const stats = entryAt(above);
    if (stats?.isFile() && this.open().ownership.isOwn(above, stats)) fs.rmSync(above);
    makeFolder(folder);
    sweepPartials(folder);
    this.prepared.add(folder);
  }
}

function writtenOf({ path, isFolder, blob }: Piece, output: string, stats?: fs.Stats): [string, Written] {
  const { digest, mode } = blob;
  return [join(output, path), isFolder ? { mode } : { digest, mtimeMs: stats?.mtimeMs, mode }];
}

/** Whether a folder that holds all the pieces holds anything else. */
function hasExtras(pieces: readonly Piece[], output: string): boolean {
  try {
    return pieces[0].isFolder && membersOf(output, "list links").length > pieces.length;
  } catch {
    return true; // Another build is replacing the folder.
  }
}
