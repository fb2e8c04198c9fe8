// The folder `.dbuild`, in which a workspace keeps what must outlive both the cache and `rm -rf build`.
// Its name is hidden, so no pattern and no search for programs enters it.

import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeFolder } from "../../../cache/folder.ts";

export const STATE_FOLDER = ".dbuild";

export function makeStateFolder(parent: string): string {
  const folder = join(parent, STATE_FOLDER);
  makeFolder(folder);
  if (!existsSync(join(folder, ".gitignore"))) writeFileSync(join(folder, ".gitignore"), "*\n");
  return folder;
}
