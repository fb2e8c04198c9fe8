// Moves a file that dbuild did not write out of an output's way, into `.dbuild/kept/DATE-RANDOM/`.

import { mkdtempSync, renameSync, rmdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { makeFolder } from "../../../cache/folder.ts";
import { hasEntry } from "../../system/stamp.ts";
import { makeStateFolder } from "./state-folder.ts";

export class Aside {
  /** The dated folder under each parent of a `.dbuild`. Only its owner can read it, wherever the files came from. */
  private readonly batches = new Map<string, string>();

  /** `tell` gets a sentence about each moved file. Its paths start at `root`, or else at the current folder. */
  constructor(
    private readonly root: string | undefined,
    private readonly tell: (path: string, text: string) => void,
  ) {}

  /** `path` is the output, or lies in the folder that is the output. */
  move(path: string, reason: string, output = path): void {
    const { root } = this;
    const isInside = root !== undefined && path.startsWith(`${root}/`);
    let kept: string;
    try {
      kept = this.moveUnder(isInside ? root : dirname(output), path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
      // A rename cannot fail halfway or run out of space, so the file stays on its own file system.
      kept = this.moveUnder(dirname(output), path);
    }
    this.tell(path, `${reason}, so it was moved to ${relative(root ?? "", kept)}`);
  }

  private moveUnder(parent: string, path: string): string {
    const name = relative(parent, path);
    let batch = this.batches.get(parent);
    if (batch === undefined || hasEntry(join(batch, name))) {
      const kept = join(makeStateFolder(parent), "kept");
      makeFolder(kept);
      batch = mkdtempSync(join(kept, `${new Date().toISOString().slice(0, 19).replaceAll(":", "")}Z-`));
      this.batches.set(parent, batch);
    }
    const destination = join(batch, name);
    makeFolder(dirname(destination));
    try {
      renameSync(path, destination);
    } catch (error) {
      this.batches.delete(parent);
      removeEmptyFolders(dirname(destination), dirname(batch));
      throw error;
    }
    return destination;
  }
}

/** Removes `folder` and those above it, short of `top`, for as long as they are empty. */
export function removeEmptyFolders(folder: string, top: string): void {
  try {
    for (let empty = folder; empty.length > top.length; empty = dirname(empty)) rmdirSync(empty);
  } catch {
    // The folder holds other files, or is a link.
  }
}
