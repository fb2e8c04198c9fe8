// Writes the files that a command line names, such as reports. Outputs of builds go through the engine instead.

import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { makeFolder } from "../../cache/folder.ts";

/** Node names no file when a disk is full, and an error without one is put down to the cache. */
export function writingTo<T>(path: string, write: () => T): T {
  try {
    makeFolder(dirname(path));
    return write();
  } catch (error) {
    const failure = error as NodeJS.ErrnoException;
    if (failure.syscall) failure.path ??= path;
    throw failure;
  }
}

export function writeText(path: string, text: string): void {
  writingTo(path, () => writeFileSync(path, text));
}
