// One build's view of the files: each is looked at once, so that all tasks agree on what it holds.

import type { Stats } from "node:fs";
import type { Digest, FileHashes } from "../../cache/digest.ts";
import type { Blob } from "../../cache/entry.ts";
import type { Notes, Store } from "../../cache/store.ts";
import { causeOf } from "../system/cause.ts";
import {
  ABSENT,
  FINE_TICK_MS,
  isFolderMark,
  isRecent,
  type Stamp,
  stampAt,
  stampFrom,
  stampOf,
  statOf,
  tickOf,
  UNTRUSTED,
} from "../system/stamp.ts";
import { BuildError } from "./errors.ts";
import type { Piece } from "./outputs/collect.ts";

interface Seen {
  readonly stats: Stats | undefined;
  readonly stamp: Stamp;
  readonly trusted: boolean;
  digest?: Digest;
  /** Where a dry run can read what a build would have put here. */
  readonly standIn?: string;
  /** In a dry run, of what a build would have put here. */
  readonly executable?: boolean;
  readonly mode?: number;
}

/** Below this size, hashing a file is as quick as looking its digest up. The chunks of a volume are seldom smaller. */
const REMEMBERED_BYTES = 1 << 13;
/** Read once, before any thread can be making a file: reading the umask clears it for an instant. */
const UMASK = process.umask();

export class Files {
  /** In a dry run, what each folder would hold that a build would have written. */
  readonly foreseen = new Map<string, readonly Piece[]>();
  /** Whether this build has changed a file, so that something it saw earlier may be out of date. */
  hasWritten = false;
  private readonly seen = new Map<string, Seen>();
  /** The paths that were seen with each stamp. With links, one file has several. */
  private readonly aliases = new Map<Stamp, string[]>();
  /** Hashes by device and stamp, so that a library which the linker reaches by many paths is read once. */
  private readonly hashed = new Map<string, FileHashes>();
  /** When this build wrote each file, by stamp. Such a stamp needs no time to become trustworthy: see `wrote`. */
  private readonly writtenAt = new Map<Stamp, number>();
  private readonly digests: Notes<FileHashes & { readonly stamp: Stamp }>;

  constructor(private readonly store: Store) {
    this.digests = store.notes("digests");
  }

  stat(path: string): Stats | undefined {
    return this.look(path).stats;
  }

  stamp(path: string): Stamp {
    const { stamp, trusted } = this.look(path);
    return trusted ? stamp : UNTRUSTED;
  }

  /** Whether the file is still as this build first saw it. */
  unchanged(path: string): boolean {
    return this.look(path).stamp === stampOf(path);
  }

  /** Whether the file has been as this build sees it ever since `time`. */
  unchangedSince(path: string, time: number): boolean {
    const { stats, stamp } = this.look(path);
    const isOld = stats !== undefined && (!isRecent(stats, time) || (this.writtenAt.get(stamp) ?? Infinity) <= time);
    return isOld && this.unchanged(path);
  }

  /** Nothing if there is no regular file. */
  digest(path: string): Digest | undefined {
    const seen = this.look(path);
    if (!seen.digest && seen.stats?.isFile()) seen.digest = this.hash(path, seen, seen.stats.size);
    return seen.digest;
  }

  isExecutable(path: string): boolean {
    const { executable, stats } = this.look(path);
    return executable ?? ((stats?.mode ?? 0) & 0o100) !== 0;
  }

  /** The permissions for a step's copy of the file. A private file's copy is private, or `cp` would expose what it holds. */
  modeOfCopy(path: string): { readonly mode: number; readonly isPrivate: boolean } {
    const { stats, mode = stats?.mode ?? 0o666 } = this.look(path);
    const usual = (this.isExecutable(path) ? 0o777 : 0o666) & ~UMASK;
    const isPrivate = (usual & ~mode & 0o044) !== 0;
    return { mode: isPrivate ? usual & (mode | 0o700) : usual, isPrivate };
  }

  /**
   * Notes a file that this build wrote. Its stamp is good at once: it was given a modification time between two
   * ticks of the file system's clock, which no later write can repeat.
   */
  wrote(path: string, digest: Digest, written: Stats): void {
    this.forgetAliases(path);
    const stats = statOf(path);
    // Another build may have put its own file there already.
    const trusted = stats?.ino === written.ino && stats.mtimeMs === written.mtimeMs && tickOf(stats) === FINE_TICK_MS;
    this.seen.set(path, { stats, stamp: stampFrom(stats), trusted, digest });
    if (trusted) this.writtenAt.set(stampFrom(stats), Date.now());
  }

  /** Notes that this build has made, replaced or removed something at `path`. */
  forget(path: string): void {
    this.forgetAliases(path);
    this.seen.delete(path);
  }

  /** In a dry run, notes a file that a build would have written. */
  assume(path: string, { digest, executable, mode = 0o666 }: Blob, standIn?: string): void {
    this.seen.set(path, { ...this.look(path), trusted: false, digest, executable, mode, standIn });
  }

  readable(path: string): string {
    return this.look(path).standIn ?? path;
  }

  private look(path: string): Seen {
    let seen = this.seen.get(path);
    if (!seen) {
      const stats = statOf(path);
      seen = { stats, stamp: stampAt(path, stats), trusted: !stats || isFolderMark(path) || outwaitTick(stats) };
      this.seen.set(path, seen);
      const aliases = this.aliases.get(seen.stamp);
      if (aliases) aliases.push(path);
      else this.aliases.set(seen.stamp, [path]);
    }
    return seen;
  }

  /** A link to a file that is being replaced must be looked at again. For a new file, that is any absent path. */
  private forgetAliases(path: string): void {
    this.hasWritten = true;
    // A path that is not in `seen` may have been absent, and dropped when this build created an earlier file.
    const stamp = this.seen.get(path)?.stamp ?? ABSENT;
    for (const alias of this.aliases.get(stamp) ?? []) this.seen.delete(alias);
    this.aliases.delete(stamp);
  }

  private hash(path: string, seen: Seen, size: number): Digest {
    const { hasher } = this.store;
    const remembered = size >= REMEMBERED_BYTES;
    const known = remembered ? this.digests.get(path) : undefined;
    if (known?.stamp === seen.stamp) return known.digest;
    const identity = `${seen.stats?.dev} ${seen.stamp}`;
    let hashes = this.hashed.get(identity);
    try {
      hashes ??= known?.size === size && hasher.checksum(path) === known.checksum ? known : hasher.both(path);
    } catch (error) {
      throw new BuildError(`cannot read the file: ${causeOf(error)}`, path);
    }
    if (remembered && seen.trusted && this.unchanged(path)) {
      this.digests.set(path, { ...hashes, stamp: seen.stamp });
      this.hashed.set(identity, hashes);
    }
    return hashes.digest;
  }
}

/**
 * Waits until the file system's clock has ticked past a file's last change, since a write within the same tick could
 * leave its stamp the same. Gives false, without waiting, if that would take too long.
 */
function outwaitTick(stats: Stats): boolean {
  const now = Date.now();
  if (!isRecent(stats, now)) return true;
  const remaining = Math.ceil(stats.ctimeMs + tickOf(stats) - now);
  if (remaining > 2 * FINE_TICK_MS) return false;
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, remaining);
  return true;
}
