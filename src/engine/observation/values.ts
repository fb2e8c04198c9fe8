// What each access would find today, as the text that goes into the key. No value means that nothing is there.

import { readdirSync, readFileSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Digest, digestOf } from "../../../cache/digest.ts";
import { folderMark, hasEntry } from "../../system/stamp.ts";
import { BuildError } from "../errors.ts";
import type { Files } from "../files.ts";
import { type Access, isWithin, locate, type Mounts } from "./access.ts";
import { LOADER_CACHE } from "./report.ts";

/** Whoever must know when a value may have changed. */
export interface Viewer {
  stat(path: string): Stats | undefined;
  digest(path: string): Digest | undefined;
}

/** What the names of an action's accesses mean. */
export interface Outlook {
  readonly root?: string;
  readonly mounts: Mounts;
  readonly path: readonly string[];
  /** The entries of a folder that builds write. Whether they are there yet depends on timing, so no listing has them. */
  readonly builtEntries?: (folder: string) => ReadonlySet<string>;
}

/**
 * A small file counts by its content even if the step only asked for its dates: Python does just that with a module
 * whose bytecode it then reads. A larger one counts by its size and date.
 */
const HASHED_WHEN_ASKED_ABOUT = 1 << 20;
/** With so many absent names, one stamp of their folder is quicker to check than each name. */
const MANY_ABSENT = 8;
export const A_FOLDER = "a folder";
const DBUILDS_OWN_ENTRY = /^\.dbuild($|-)/;

export class Values {
  private readonly folders = new Map<string, boolean>();
  private readonly absences = new Map<string, number>();
  private libraries: string[] | undefined;

  constructor(
    private readonly outlook: Outlook,
    private readonly viewer: Viewer,
    private readonly files: Files,
  ) {}

  of([kind, name]: Access): string | undefined {
    if (kind === "missed" || kind === "missed-read") return undefined;
    if (kind === "program") return this.program(name);
    if (kind === "library") return this.library(name);
    const path = locate(name, this.outlook.mounts);
    if (path === "" || this.isAbsent(path)) return undefined;
    if (kind === "list" || kind === "modules") {
      return this.viewer.stat(path) && orNothing(() => this.listing(path, readdirSync(path)));
    }
    if (kind === "link") return this.viewer.stat(dirname(path)) && orNothing(() => readlinkSync(path));
    if (kind === "enter") return this.viewer.stat(folderMark(path)) && orNothing(() => realpathSync.native(path));
    if (this.files.stat(path)?.isDirectory() && this.viewer.stat(folderMark(path))) return A_FOLDER;
    return this.file(kind, path);
  }

  listing(folder: string, names: readonly string[]): string {
    const built = this.outlook.builtEntries?.(folder);
    const kept = names.filter((name) => !built?.has(name) && !DBUILDS_OWN_ENTRY.test(name));
    return digestOf(kept.sort().join("/"));
  }

  private file(kind: "read" | "stat" | "exists", path: string): string | undefined {
    const stats = this.viewer.stat(path);
    if (stats?.isFile() === false) return "a special file";
    const mode = this.files.isExecutable(path) ? "an executable" : "a file";
    if (stats && kind === "exists") return mode;
    if (stats && kind === "stat" && stats.size > HASHED_WHEN_ASKED_ABOUT) {
      return `${mode} ${digestOf(`${stats.size} ${stats.mtimeMs}`)}`;
    }
    try {
      const digest = this.viewer.digest(path);
      return digest && `${mode} ${digest}`;
    } catch (error) {
      if (error instanceof BuildError) return "unreadable";
      throw error;
    }
  }

  /** Most names are places where a header or a module is not. This finds few stamps that vouch for them all. */
  private isAbsent(path: string): boolean {
    const { root } = this.outlook;
    // A watcher hears of a workspace's files by name.
    if (root !== undefined && isWithin(path, root)) return false;
    const folder = dirname(path);
    if (!this.isThere(folder)) return true;
    // A link that leads nowhere can come to life without a change to its folder.
    if (hasEntry(path)) return false;
    const count = (this.absences.get(folder) ?? 0) + 1;
    this.absences.set(folder, count);
    if (count < MANY_ABSENT) return false;
    this.viewer.stat(folder);
    return true;
  }

  private isThere(folder: string): boolean {
    let there = this.folders.get(folder);
    if (there === undefined) {
      there = this.files.stat(folder) !== undefined;
      if (!there && this.isThere(dirname(folder))) this.viewer.stat(folder);
      this.folders.set(folder, there);
    }
    return there;
  }

  /** Each place on the `PATH` that has it, since a wrapper goes on to the next. */
  private program(name: string): string | undefined {
    const places = this.outlook.path.filter((folder) => this.viewer.stat(join(folder, name)));
    const distinct = new Set(
      places.map((folder) => join(orNothing(() => realpathSync.native(folder)) ?? folder, name)),
    );
    return [...distinct].join(":") || undefined;
  }

  /** Any new package changes the loader's cache, so only its entries for this library count. */
  private library(name: string): string | undefined {
    this.viewer.stat(LOADER_CACHE);
    this.libraries ??= orNothing(() => readFileSync(LOADER_CACHE, "latin1").match(/\/[^\0]+/g)) ?? [];
    return this.libraries.filter((path) => path.endsWith(name) && basename(path) === name).join(":") || undefined;
  }
}

export function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
