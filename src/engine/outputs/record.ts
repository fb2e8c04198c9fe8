// The record of what builds wrote into a workspace. It lies in the workspace and holds relative paths, so it stays true
// when the cache is lost and when the workspace is moved or copied.

import { readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { Index } from "../../../cache/database.ts";
import type { Digest } from "../../../cache/digest.ts";
import { INDEX_NAME } from "../../../cache/index-file.ts";
import { LASTING_TOPIC, notesIn } from "../../../cache/store.ts";
import { statOf } from "../../system/stamp.ts";
import { Log } from "./log.ts";
import { makeStateFolder, STATE_FOLDER } from "./state-folder.ts";

export interface Written {
  /** Absent for a folder. */
  readonly digest?: Digest;
  /** Tells dbuild's file from one with the same content that the user has touched, or git has checked out. */
  readonly mtimeMs?: number;
  /** The permissions that the step chose, if it chose any. */
  readonly mode?: number;
}

/** A path alone says that the file is no longer dbuild's. */
type Line = readonly [path: string, written?: Written];

/** A write is recorded before it is made, so after a crash or a concurrent build the file may be an earlier version. */
const KEPT_VERSIONS = 3;
const SPARE_LINES = 1000;
/** The marker's modification time, in seconds. A copy that drops or rounds the times of files changes this one too. */
const MARKER_TIME = 1_000_000_000.123456;

export class OutputRecord {
  /** A file that changes only when the record is lost or copied. A task that relies on the record depends on it. */
  readonly marker: string;
  private readonly log: Log<Line>;
  /** By absolute path, the latest first. */
  private readonly versions = new Map<string, readonly Written[]>();
  private lineCount = 0;
  /** Lines that opening the record made, and that are stored with its first change. */
  private unsaved: Line[] = [];
  private isPrepared = false;

  /** Opening writes nothing. `index` is where earlier releases kept this record. */
  constructor(
    readonly root: string,
    index: Index | undefined,
  ) {
    this.marker = join(root, STATE_FOLDER, "marker");
    this.log = new Log(join(root, STATE_FOLDER, "written.jsonl"));
    this.refresh();
    if (!statOf(this.log.path)) {
      if (index) this.unsaved = this.linesOf(notesIn<Written>(index, `${LASTING_TOPIC}written ${root}`).all());
    } else if (!this.hasOwnTimes()) {
      // A copy has new times throughout, which must not pass for the user's `touch`.
      const times = this.all().map(
        ([path, written]) => [path, { ...written, mtimeMs: statOf(path)?.mtimeMs }] as const,
      );
      this.unsaved = this.linesOf(times);
    }
    this.take(this.unsaved);
  }

  /** For a caller that has not opened the cache. */
  static beside(root: string, cacheDirectory: string): OutputRecord {
    const [own, file] = [new OutputRecord(root, undefined), join(cacheDirectory, INDEX_NAME)];
    if (own.versions.size > 0 || !statOf(file)) return own;
    let index: Index | undefined;
    try {
      index = new Index(file, { warn: () => undefined });
      return new OutputRecord(root, index);
    } catch {
      return own; // The build reports what is wrong with the cache.
    } finally {
      index?.close();
    }
  }

  latest(path: string): Written | undefined {
    return this.versions.get(path)?.[0];
  }

  all(): [string, Written][] {
    return [...this.versions].map(([path, [latest]]) => [path, latest]);
  }

  /** Whether a build put this content at `path`. It sees what other builds have recorded until now. */
  wrote(path: string, digest: Digest | undefined, mtimeMs: number): boolean {
    const matches = (written: Written, age: number): boolean =>
      written.digest === digest && (age === 0 || digest === undefined || written.mtimeMs === mtimeMs);
    if (this.versions.get(path)?.some(matches)) return true;
    this.refresh();
    return this.versions.get(path)?.some(matches) ?? false;
  }

  set(files: readonly (readonly [string, Written])[]): void {
    this.add(this.linesOf(files));
  }

  forget(paths: readonly string[]): void {
    this.add(paths.map((path) => [relative(this.root, path)]));
  }

  /** Removes the record if it lists nothing, and its folder unless that holds files that were moved aside. */
  removeIfEmpty(): void {
    this.refresh();
    if (this.versions.size > 0 || !statOf(this.log.path)) return;
    for (const path of [this.log.path, this.marker]) rmSync(path, { force: true });
    const folder = dirname(this.marker);
    if (readdirSync(folder).every((name) => name === ".gitignore")) rmSync(folder, { recursive: true });
    this.isPrepared = false;
  }

  private add(lines: readonly Line[]): void {
    if (lines.length + this.unsaved.length === 0) return;
    if (!this.isPrepared) makeStateFolder(this.root);
    this.log.append([...this.unsaved, ...lines]);
    this.unsaved = [];
    this.refresh();
    if (!this.isPrepared) this.prepare();
  }

  private prepare(): void {
    this.isPrepared = true;
    if (!this.hasOwnTimes()) {
      writeFileSync(this.marker, "");
      utimesSync(this.marker, MARKER_TIME, MARKER_TIME);
      // The marker holds its time as this file system keeps it, which may be in whole seconds.
      writeFileSync(this.marker, String(statOf(this.marker)?.mtimeMs));
      utimesSync(this.marker, MARKER_TIME, MARKER_TIME);
    }
    if (this.lineCount < SPARE_LINES + 2 * KEPT_VERSIONS * this.versions.size) return;
    const kept = [...this.versions].flatMap(([path, all]) =>
      all.toReversed().map((written) => [path, written] as const),
    );
    this.log.replace(this.linesOf(kept));
  }

  private hasOwnTimes(): boolean {
    const stats = statOf(this.marker);
    return stats !== undefined && readFileSync(this.marker, "utf8") === String(stats.mtimeMs);
  }

  private refresh(): void {
    const { lines, isAll } = this.log.readNew();
    if (isAll) {
      this.versions.clear();
      this.lineCount = 0;
    }
    this.lineCount += lines.length;
    this.take(isAll ? [...lines, ...this.unsaved] : lines);
  }

  private take(lines: readonly Line[]): void {
    // Each edit adds a line for the same few names.
    const paths = new Map<string, string>();
    for (const [name, written] of lines) {
      const path = paths.get(name) ?? resolve(this.root, name);
      paths.set(name, path);
      if (written) this.versions.set(path, [written, ...(this.versions.get(path) ?? [])].slice(0, KEPT_VERSIONS));
      else this.versions.delete(path);
    }
  }

  private linesOf(files: readonly (readonly [string, Written])[]): Line[] {
    return files.map(([path, written]) => [relative(this.root, path), written]);
  }
}
