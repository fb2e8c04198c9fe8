// Makes folders. Node's recursive `mkdir` never returns where a folder that exists refuses entries, as /proc does.

import { mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";

/** Makes those above it too. It may exist already. */
export function makeFolder(path: string, hasParent = false): void {
  try {
    mkdirSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" && !hasParent && dirname(path) !== path) {
      makeFolder(dirname(path));
      makeFolder(path, true);
    } else if (!statSync(`${path}/`, { throwIfNoEntry: false })) throw error;
  }
}
