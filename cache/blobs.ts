// Blobs: the cache's files, named by their content. Each appears atomically, and is checked whenever it is copied out.
//
// Garbage collection in another process may remove a blob at any time. A process that relies on a blob pins it:
// it keeps a hard link in its session's folder. Every blob that a process adds is pinned.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { Index } from "./database.ts";
import { type Checksum, type Digest, digestOf, type Hasher, isDigest } from "./digest.ts";
import type { Blob } from "./entry.ts";
import { makeFolder } from "./folder.ts";
import type { Session } from "./session.ts";

export class Blobs {
  private readonly pins = new Map<Digest, { readonly path: string; readonly checksum: Checksum }>();

  constructor(
    private readonly folder: string,
    private readonly index: Index,
    private readonly session: Session,
    private readonly hasher: Hasher,
  ) {}

  /** Takes a file away from a scratch folder and pins it. Other processes see it after `publish`. */
  adopt(path: string): Blob {
    const pin = this.session.temporaryPath();
    const link = fs.lstatSync(path);
    // A file with another hard link is copied, or a write through that link would change the blob.
    if (link.isFile() && link.nlink === 1) fs.renameSync(path, pin);
    else fs.copyFileSync(path, pin);
    const executable = (fs.statSync(pin).mode & 0o100) !== 0;
    fs.chmodSync(pin, 0o444);
    const { digest, checksum, size } = this.hasher.both(pin);
    if (this.pins.has(digest)) fs.unlinkSync(pin);
    else this.pins.set(digest, { path: pin, checksum });
    return { digest, size, executable };
  }

  adoptText(text: string): Blob {
    // After an edit, most of a compiler's outputs are as before.
    const known = { digest: digestOf(text), size: Buffer.byteLength(text), executable: false };
    try {
      if (this.has(known.digest) && this.pin(known)) return known;
    } catch {
      // A shared copy that cannot be read is replaced by `publish`.
    }
    const path = this.session.temporaryPath();
    fs.writeFileSync(path, text);
    return this.adopt(path);
  }

  /** Puts a pinned blob into the shared folder, in place of any damaged copy. */
  publish(blob: Blob): void {
    const pin = this.pins.get(blob.digest);
    if (!pin) return;
    const path = this.sharedPath(blob.digest);
    if (!isSameFile(pin.path, path)) {
      const staged = this.session.temporaryPath();
      linkOrCopy(pin.path, staged);
      makeFolder(dirname(path));
      fs.renameSync(staged, path);
    }
    this.index.run("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)", blob.digest, blob.size, pin.checksum);
  }

  /** Says whether the blob is whole; if so, it stays readable at `pathOf` until `unpinAll`. */
  pin(blob: Blob): boolean {
    if (this.pins.has(blob.digest)) return true;
    const path = this.session.temporaryPath();
    if (!unlessMissing(() => linkOrCopy(this.sharedPath(blob.digest), path))) return false;
    const { digest, checksum } = this.hasher.both(path);
    if (digest === blob.digest) this.pins.set(digest, { path, checksum });
    else this.remove(blob.digest);
    return digest === blob.digest;
  }

  unpinAll(): void {
    this.pins.clear();
  }

  pathOf(blob: Blob): string {
    return this.pins.get(blob.digest)?.path ?? this.sharedPath(blob.digest);
  }

  /** Writes the blob to a new file. False, and no file, if the blob is missing or damaged. */
  copy(blob: Blob, destination: string): boolean {
    const descriptor = fs.openSync(destination, "wx", blob.mode ?? (blob.executable ? 0o777 : 0o666));
    let whole = false;
    try {
      if (blob.mode !== undefined) fs.fchmodSync(descriptor, blob.mode);
      whole = this.stream(blob, (chunk) => fs.writeFileSync(descriptor, chunk));
      return whole;
    } finally {
      fs.closeSync(descriptor);
      if (!whole) fs.rmSync(destination, { force: true });
    }
  }

  /** The blob's first `limit` bytes, or nothing if it is missing or damaged. */
  read(blob: Blob, limit = blob.size): Buffer | undefined {
    const bytes = Buffer.alloc(Math.min(limit, blob.size));
    let filled = 0;
    const whole = this.stream(blob, (chunk) => {
      const part = chunk.subarray(0, bytes.length - filled);
      bytes.set(part, filled);
      filled += part.length;
    });
    return whole ? bytes : undefined;
  }

  /** Whether some action has made a file with this content. */
  has(digest: Digest): boolean {
    return this.index.get("SELECT size FROM blobs WHERE digest = ?", digest) !== undefined;
  }

  /** Checks every blob against its name, and removes the damaged ones. */
  verify(): { checked: number; damaged: Digest[] } {
    const digests = this.list();
    const damaged: Digest[] = [];
    for (const digest of digests) {
      unlessMissing(() => {
        if (this.hasher.both(this.sharedPath(digest)).digest !== digest) damaged.push(digest);
      });
    }
    for (const digest of damaged) this.remove(digest);
    return { checked: digests.length, damaged };
  }

  /** Lists the blobs on the disk, also those that the index lacks. A file whose name is no digest is left out. */
  list(): Digest[] {
    const shards = fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [];
    return shards
      .filter((shard) => /^[0-9a-f]{2}$/.test(shard))
      .flatMap((shard) => fs.readdirSync(join(this.folder, shard)).filter(isDigest));
  }

  remove(digest: Digest): void {
    this.index.run("DELETE FROM blobs WHERE digest = ?", digest);
    fs.rmSync(this.sharedPath(digest), { force: true });
  }

  private stream(blob: Blob, sink: (chunk: Uint8Array) => void): boolean {
    const path = this.pathOf(blob);
    const { checksum } =
      this.pins.get(blob.digest) ??
      this.index.get<{ checksum: Checksum }>("SELECT checksum FROM blobs WHERE digest = ?", blob.digest) ??
      {};
    let whole = false;
    unlessMissing(() => {
      whole = checksum
        ? this.hasher.checksum(path, sink) === checksum
        : this.hasher.both(path, sink).digest === blob.digest;
    });
    if (!whole) {
      this.pins.delete(blob.digest);
      this.remove(blob.digest);
    }
    return whole;
  }

  private sharedPath(digest: Digest): string {
    return join(this.folder, digest.slice(0, 2), digest);
  }
}

function isSameFile(path: string, other: string): boolean {
  const [a, b] = [path, other].map((each) => fs.statSync(each, { bigint: true, throwIfNoEntry: false }));
  return a !== undefined && a.ino === b?.ino && a.dev === b.dev;
}

function linkOrCopy(from: string, to: string): void {
  try {
    fs.linkSync(from, to);
  } catch {
    fs.copyFileSync(from, to);
  }
}

/** Runs `operation`, and says whether the file that it needs was there. */
function unlessMissing(operation: () => void): boolean {
  try {
    operation();
    return true;
  } catch (error) {
    if (["ENOENT", "ESTALE"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}
