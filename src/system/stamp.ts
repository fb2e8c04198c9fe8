// A stamp is what `stat` says of a file. While it stays the same, so does the content.
//
// It holds the inode's change time, which no program can set, so an edit that keeps the size and the modification
// time shows. The one gap is a second write within the same tick of the file system's clock: see `isRecent`.

import { lstatSync, type Stats, statSync } from "node:fs";

export type Stamp = string & { readonly brand: "Stamp" };

export const ABSENT = "absent" as Stamp;
/** Stands for a file that could change without its stamp showing it. No file has this stamp. */
export const UNTRUSTED = "untrusted" as Stamp;

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Like `statOf`, but of a link itself. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Whether the name is taken, if only by a link that leads nowhere. */
export function hasEntry(path: string): boolean {
  return entryAt(path) !== undefined;
}

export function stampFrom(stats: Stats | undefined): Stamp {
  return stats ? (`${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` as Stamp) : ABSENT;
}

/** A name for a folder whose stamp says only which folder is there, and stays the same while its entries change. */
export function folderMark(path: string): string {
  return `${path}/.`;
}

export function isFolderMark(path: string): boolean {
  return path.endsWith("/.");
}

export function stampOf(path: string): Stamp {
  return stampAt(path, statOf(path));
}

export function stampAt(path: string, stats: Stats | undefined): Stamp {
  return stats && isFolderMark(path) ? (`folder ${stats.ino}` as Stamp) : stampFrom(stats);
}

/** The inode, size and times in a stamp. A folder mark's has only the inode. */
export function numbersOf(stamp: Stamp): number[] {
  return stamp.replace("folder ", "").split(":").map(Number);
}

export function stampsHold(stamps: Iterable<readonly [string, Stamp]>): boolean {
  for (const [path, stamp] of stamps) if (stampOf(path) !== stamp) return false;
  return true;
}

/** Linux dates files by a clock that ticks at least every 10 ms. */
export const FINE_TICK_MS = 12;
const COARSE_TICK_MS = 2100;
/** A date further ahead than this is not skew but a wrong clock, and no write will repeat it soon. */
const MAX_SKEW_MS = 60_000;

export function tickOf(stats: Stats): number {
  return stats.ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS;
}

/** Whether the file may have changed at `time` or later. */
export function isRecent(stats: Stats, time: number): boolean {
  return stats.ctimeMs + tickOf(stats) > time && stats.ctimeMs < Date.now() + MAX_SKEW_MS;
}

/** The stamp of a file that was read at `time` or later. */
export function stampSince(path: string, time: number): Stamp {
  const stats = statOf(path);
  return stats && isRecent(stats, time) ? UNTRUSTED : stampFrom(stats);
}
