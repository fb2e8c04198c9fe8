// An entry, which is one action's result in a cache, and the interface of the caches behind the local one.

import type { Digest } from "./digest.ts";

export interface Blob {
  readonly digest: Digest;
  readonly size: number;
  readonly executable: boolean;
  /** The permissions that a step chose for the file. Absent: what the umask allows. */
  readonly mode?: number;
}

/** The files that an action made, by name. What it printed is among them, as `.stdout` and `.stderr`. */
export type Entry = Readonly<Record<string, Blob>>;

/** A cache behind the local one. No method may throw: a failure counts as a miss, so that it never fails a build. */
export interface RemoteCache {
  readonly writable: boolean;
  lookup(key: Digest): Promise<Entry | undefined>;
  /** Writes the blob to `path`, and says whether it could. The caller verifies it. */
  download(blob: Blob, path: string): Promise<boolean>;
  /** The files that `pathOf` names stay in place until the promise settles. */
  upload(key: Digest, entry: Entry, pathOf: (blob: Blob) => string): Promise<void>;
}
