// The files that the page may choose for an input. They lie in the workspace, also when their links are followed.
// The runner checks that again as it loads one, together with all that a folder or a detached header leads to.

import { type Dirent, readdirSync, realpathSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { companionsOf, pathOf } from "../nrrd/names.ts";
import { statOf } from "../system/stamp.ts";
import { asArgument } from "../workspace/steps.ts";
import type { Subject } from "./subject.ts";

const DATA_FILE = /\.(nrrd|nhdr|nii|nii\.gz|hdr|dcm|tiff?|npy|mh[ad]|vt[ik]|png|p[gpn]m|txt|[ct]sv)$/i;
const SERIES_FILE = /\.(dcm|ima)$|^[A-Z]*[\d.]+$/i;
const MAX_CHOICES = 2000;
const MAX_FOLDERS = 2000;

type Place = Pick<Subject, "root" | "workdir">;

/** False also if there is no such file. */
export function liesInside(root: string, path: string): boolean {
  try {
    return realpathSync.native(path).startsWith(join(realpathSync.native(root), "/"));
  } catch {
    return false;
  }
}

/** The message is the same for a file that is missing, so that the page learns nothing of what lies outside. */
export function requireInside({ root, workdir }: Place, name: string): void {
  // `join` would take `link/..` for the link's own folder, which is not where the system goes.
  const path = pathOf(name.startsWith("/") ? name : `${workdir}/${name}`);
  const stats = pathOf(name) !== "-" && liesInside(root, path) ? statOf(path) : undefined;
  if (!stats?.isFile() && !stats?.isDirectory()) throw new Error(`"${name}" is no file of the workspace`);
}

/** Absolute. A change in any of them runs the program again. */
export function filesBehind({ root, workdir }: Place, name: string): string[] {
  const path = resolve(workdir, pathOf(name));
  return liesInside(root, path) ? withParts(path) : [path];
}

/** A file with those that its header names, or a folder with its entries. */
export function withParts(path: string): string[] {
  const parts = statOf(path)?.isDirectory()
    ? entriesOf(path).map((entry) => join(path, entry.name))
    : companionsOf(path).map((data) => resolve(dirname(path), data));
  return [path, ...parts];
}

/** As a program in `workdir` would name them. Those near the root come first. */
export function listChoices({ root, workdir }: Place): string[] {
  const found: string[] = [];
  const folders = [root];
  for (const folder of folders) {
    const entries = entriesOf(folder).filter(({ name }) => !name.startsWith(".") && name !== "node_modules");
    const isSeries = entries.filter((entry) => !entry.isDirectory() && SERIES_FILE.test(entry.name)).length > 1;
    if (isSeries && folder !== root) found.push(folder);
    for (const entry of entries) {
      const path = join(folder, entry.name);
      const isImage = /\.zarr$/i.test(entry.name) || (DATA_FILE.test(entry.name) && !entry.isDirectory());
      if (isImage && !(isSeries && SERIES_FILE.test(entry.name))) found.push(path);
      else if (entry.isDirectory() && folders.length < MAX_FOLDERS && path !== join(root, "build")) folders.push(path);
    }
    if (found.length >= MAX_CHOICES) break;
  }
  const inside = found.slice(0, MAX_CHOICES).filter((path) => liesInside(root, path));
  return inside.map((path) => asArgument(root, workdir, relative(root, path)));
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => a.name.localeCompare(b.name));
  } catch {
    return [];
  }
}
