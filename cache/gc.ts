// Keeps the cache to a size by evicting the least recently used entries. Builds may go on meanwhile.

import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Digest } from "./digest.ts";
import type { Entry } from "./entry.ts";
import { RECEIPTS_FOLDER } from "./location.ts";
import { LASTING_TOPIC, type Store } from "./store.ts";

export interface Usage {
  readonly entries: number;
  readonly blobs: number;
  /** The size of the blobs, without the index. */
  readonly bytes: number;
}

const NOTE_LIFETIME_MS = 90 * 24 * 3600 * 1000;
/** Garbage collection goes a little below the limit, so that the next few builds do not each need another. */
const HEADROOM = 0.9;

export function usage(store: Store): Usage {
  const sql = "SELECT (SELECT count(*) FROM entries) AS entries, count(*) AS blobs, total(size) AS bytes FROM blobs";
  return store.index.get<Usage>(sql) as Usage;
}

/** Called as a build ends: collects if the cache has outgrown its limit, or has blobs that a replaced index does not count. */
export function keepWithinLimit(store: Store, limit: number): void {
  if (store.grown && usage(store).bytes > limit) collect(store, limit * HEADROOM);
  else if (store.index.replaced) collect(store, limit);
  store.grown = store.index.replaced = false;
}

/** Keeps the most recently used entries that fit in `limit` bytes, and removes every blob that they do not name. */
export function collect(store: Store, limit: number): void {
  const { index, blobs } = store;
  const onDisk = new Set(blobs.list());
  const kept = new Set<Digest>();
  let forgetBefore = limit === 0 ? Number.MAX_VALUE : Date.now() - NOTE_LIFETIME_MS;
  index.transaction(() => {
    let bytes = 0;
    type Row = { key: Digest; entry: string; used: number };
    for (const row of index.all<Row>("SELECT key, entry, used FROM entries ORDER BY used DESC")) {
      const added = Object.values(JSON.parse(row.entry) as Entry).filter(({ digest }) => !kept.has(digest));
      const size = added.reduce((sum, blob) => sum + (onDisk.has(blob.digest) ? blob.size : 0), 0);
      // An entry that could never fit must not push out all the others.
      if (size <= limit) bytes += size;
      if (size <= limit && bytes <= limit && limit > 0) {
        for (const blob of added) kept.add(blob.digest);
      } else {
        index.run("DELETE FROM entries WHERE key = ?", row.key);
        forgetBefore = Math.max(forgetBefore, row.used);
      }
    }
    index.run("DELETE FROM notes WHERE written <= ? AND topic NOT LIKE ?", forgetBefore, `${LASTING_TOPIC}%`);
    const counted = index.all<{ digest: Digest }>("SELECT digest FROM blobs").map((row) => row.digest);
    for (const digest of new Set([...onDisk, ...counted])) if (!kept.has(digest)) blobs.remove(digest);
  });
  removeReceipts(join(store.directory, RECEIPTS_FOLDER), forgetBefore);
  store.session.sweep();
}

/** Collects, and gives the index's free pages back to the disk too. */
export function shrink(store: Store, limit: number): void {
  collect(store, limit);
  store.index.run("VACUUM");
}

function removeReceipts(folder: string, before: number): void {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  for (const path of names.filter((name) => name.endsWith(".receipt")).map((name) => join(folder, name))) {
    if ((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) <= before) rmSync(path, { force: true });
  }
}
