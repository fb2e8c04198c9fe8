// The local cache: entries by key, their blobs, and notes that spare later builds work.

import { join } from "node:path";
import { Blobs } from "./blobs.ts";
import { Index, type IndexOptions, NewerSchemaError } from "./database.ts";
import { type Digest, Hasher } from "./digest.ts";
import type { Entry } from "./entry.ts";
import { INDEX_NAME } from "./index-file.ts";
import { prepareCache } from "./privacy.ts";
import { MIGRATIONS } from "./schema.ts";
import { Session } from "./session.ts";

/** JSON values by name, which save later builds work. A collection may drop any of them. */
export interface Notes<T> {
  get(key: string): T | undefined;
  set(key: string, value: T): void;
  delete(key: string): void;
  all(): [string, T][];
}

/** Begins the topics in which dbuild 0.1 recorded a workspace's outputs. They outlive `cache clear`, to be carried over. */
export const LASTING_TOPIC = "lasting ";

export class Store {
  readonly session: Session;
  readonly blobs: Blobs;
  /** Whether anything was added that could take the cache past its limit. */
  grown = false;

  private constructor(
    readonly directory: string,
    readonly index: Index,
    readonly hasher: Hasher,
  ) {
    this.session = new Session(join(directory, "tmp"));
    this.blobs = new Blobs(join(directory, "blobs"), index, this.session, hasher);
  }

  static async open(directory: string, options: IndexOptions): Promise<Store> {
    const hasher = await Hasher.create();
    prepareCache(directory);
    const openIn = (folder: string): Store => new Store(folder, new Index(join(folder, INDEX_NAME), options), hasher);
    try {
      return openIn(directory);
    } catch (error) {
      if (!(error instanceof NewerSchemaError)) throw error;
      const aside = join(directory, `schema-${(options.migrations ?? MIGRATIONS).length}`);
      options.warn(`the cache ${directory} belongs to a newer dbuild; leaving it alone and using ${aside}`);
      prepareCache(aside);
      return openIn(aside);
    }
  }

  /**
   * An entry is no promise that its blobs are here: they may be evicted, or not yet downloaded. That shows on reading.
   */
  get(key: Digest): Entry | undefined {
    const row = this.index.get<{ entry: string }>("SELECT entry FROM entries WHERE key = ?", key);
    return row && (JSON.parse(row.entry) as Entry);
  }

  /** Publishes the pinned blobs first, so that no reader finds an entry before its files. */
  put(key: Digest, entry: Entry): void {
    for (const blob of Object.values(entry)) this.blobs.publish(blob);
    this.index.run("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", key, JSON.stringify(entry), Date.now());
    this.grown = true;
  }

  /** Marks entries as recently used. */
  touch(keys: ReadonlySet<Digest>): void {
    if (keys.size === 0) return;
    const now = Date.now();
    this.index.transaction(() => {
      for (const key of keys) this.index.run("UPDATE entries SET used = ? WHERE key = ?", now, key);
    });
  }

  notes<T>(topic: string): Notes<T> {
    return notesIn(this.index, topic);
  }

  /** Drops this process's pins, locks and scratch folders. */
  release(): void {
    this.blobs.unpinAll();
    this.session.clear();
  }

  close(): void {
    this.release();
    this.index.close();
  }
}

export function notesIn<T>(index: Index, topic: string): Notes<T> {
  return {
    get(key) {
      const row = index.get<{ value: string }>("SELECT value FROM notes WHERE topic = ? AND key = ?", topic, key);
      return row && (JSON.parse(row.value) as T);
    },
    set: (key, value) =>
      index.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", topic, key, JSON.stringify(value), Date.now()),
    delete: (key) => index.run("DELETE FROM notes WHERE topic = ? AND key = ?", topic, key),
    all: () =>
      index
        .all<{ key: string; value: string }>("SELECT key, value FROM notes WHERE topic = ?", topic)
        .map((row) => [row.key, JSON.parse(row.value) as T]),
  };
}
