// Makes and removes folders with all above or below them, where Node's recursive calls fall short.

import { chmodSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";

/** Like `mkdir -p`. Node's recursive `mkdir` loops for ever below a folder that refuses new entries, such as /proc. */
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

/** Like `rm -rf`, but it also removes read-only folders, which unpacking an archive may leave. */
export function removeFolder(path: string): void {
  const remove = (): void => rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  try {
    remove();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EACCES") throw error;
    unlock(path);
    remove();
  }
}

function unlock(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) unlock(join(folder, entry.name));
  }
}
