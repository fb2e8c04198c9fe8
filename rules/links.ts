// Where a path leads, even if the file at its end has yet to be made.

import { readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** As many as Linux follows. */
const MOST_LINKS = 40;

/** What `writers` holds for the path, for where it leads, or for a folder above either. */
export function writerAt<T>(writers: ReadonlyMap<string, T>, path: string): T | undefined {
  const nearest = (at: string): T | undefined =>
    writers.get(at) ?? (at === dirname(at) ? undefined : nearest(dirname(at)));
  return nearest(path) ?? nearest(followLinks(path));
}

export function followLinks(path: string, followed = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || followed > MOST_LINKS) return path;
  }
  const folder = followLinks(dirname(path), followed);
  const last = join(folder, basename(path));
  try {
    return followLinks(resolve(folder, readlinkSync(last)), followed + 1);
  } catch {
    return last;
  }
}
