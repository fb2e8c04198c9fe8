// Removes what builds wrote, for `dbuild clean` and for the products of programs that are gone.

import { realpathSync, rmSync } from "node:fs";
import { dirname, relative, sep } from "node:path";
import type { Hasher } from "../../../cache/digest.ts";
import { entryAt } from "../../system/stamp.ts";
import { removeEmptyFolders } from "./aside.ts";
import { makeWritable } from "./ownership.ts";
import { sweepPartials } from "./partial.ts";
import type { OutputRecord } from "./record.ts";

export interface Removal {
  readonly removed: readonly string[];
  /** The files that no longer hold what a build wrote. They are the user's from now on. */
  readonly spared: readonly string[];
}

/** Removes those of `paths` that are as on record, and the folders that this empties. It follows no link out of the workspace. */
export function removeOwn(record: OutputRecord, hasher: Hasher, paths: readonly string[]): Removal {
  if (paths.length === 0) return { removed: [], spared: [] };
  const realRoot = realpathSync(record.root);
  const isInside = (path: string): boolean => relative(realRoot, realpathSync(dirname(path))).split(sep)[0] !== "..";
  const present = paths.flatMap((path) => {
    const stats = entryAt(path);
    return stats ? [{ path, stats, isInside: isInside(path) }] : [];
  });
  const folders = present.filter(({ path, stats, isInside }) => {
    return isInside && stats.isDirectory() && record.wrote(path, undefined, stats.mtimeMs);
  });
  for (const { path, stats } of folders) makeWritable(path, stats);

  const [removed, spared]: string[][] = [[], []];
  for (const { path, stats } of present.filter(({ stats, isInside }) => isInside && stats.isFile())) {
    const isOwn = record.wrote(path, hasher.both(path).digest, stats.mtimeMs);
    if (isOwn) rmSync(path, { force: true });
    (isOwn ? removed : spared).push(path);
  }
  for (const folder of new Set([...removed.map(dirname), ...folders.map(({ path }) => path)])) {
    if (entryAt(folder)) sweepPartials(folder);
    removeEmptyFolders(folder, record.root);
  }
  // What lies behind a link is still dbuild's own, and a later build may replace it.
  const staying = new Set(present.filter(({ isInside }) => !isInside).map(({ path }) => path));
  record.forget(paths.filter((path) => !staying.has(path)));
  return { removed, spared };
}
