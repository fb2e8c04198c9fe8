// Keeps steps apart: no two share a name or an output, and no output lies where it would do harm.

import { basename, dirname } from "node:path";
import { isOutside, MANIFEST_NAME, type Manifest } from "./manifest.ts";
import { TARGET_NAMES } from "./model.ts";
import type { KeyPath } from "./shapes.ts";

const PRODUCTS = new RegExp(`^build(/([^/]+/)?(${TARGET_NAMES.join("|")})(/|$)|$)`);

export class Names {
  private readonly steps = new Map<string, Manifest>();
  /** The step that writes each output. */
  private readonly writers = new Map<string, string>();
  /** A step that writes below each folder. */
  private readonly folders = new Map<string, string>();

  get outputs(): string[] {
    return [...this.writers.keys()];
  }

  isOutput(path: string): boolean {
    return this.writers.has(path);
  }

  /** The output that `path` lies in, if any. */
  outputAbove(path: string): string | undefined {
    return isOutside(path) ? undefined : foldersOf(path).find((folder) => this.writers.has(folder));
  }

  hasOutputsBelow(folder: string): boolean {
    return this.folders.has(folder);
  }

  claim(kind: string, name: string, manifest: Manifest, at: KeyPath): void {
    const key = `${kind}.${name}`;
    const earlier = this.steps.get(key);
    if (earlier === undefined) this.steps.set(key, manifest);
    else {
      const where = earlier === manifest ? "" : ` in ${earlier.path(MANIFEST_NAME)}`;
      manifest.complain(at, `there is already a ${kind} named "${name}"${where}`);
    }
  }

  /** Makes `step` the writer of `path`, or gives the reason why it may not be. */
  claimOutput(path: string, step: string): string | undefined {
    const reason = whyNotWritable(path) ?? this.conflict(path);
    if (reason !== undefined) return reason;
    this.writers.set(path, step);
    for (const folder of foldersOf(path)) this.folders.set(folder, step);
    return undefined;
  }

  private conflict(path: string): string | undefined {
    if (this.writers.has(path)) return `is also written by ${this.writers.get(path)}`;
    if (this.folders.has(path)) return `is a folder that ${this.folders.get(path)} writes into`;
    const above = this.outputAbove(path);
    return above && `lies below "${above}", which ${this.writers.get(above)} writes`;
  }
}

export function whyNotWritable(path: string): string | undefined {
  if (isOutside(path)) return "lies outside the workspace";
  if (path === ".") return "is the workspace itself";
  if (/[*?]/.test(path)) return "is a pattern; name each file, or their folder";
  if (basename(path) === MANIFEST_NAME) return "is a manifest";
  if (path.split("/").includes(".git")) return "belongs to git";
  if (path.split("/").includes(".dbuild")) return "belongs to dbuild";
  return isAmongProducts(path) ? "lies among the built programs" : undefined;
}

/** Whether the path lies in a target's folder under `build/`, for any profile or for the tests. */
export function isAmongProducts(path: string): boolean {
  return PRODUCTS.test(path);
}

function foldersOf(path: string): string[] {
  const folders: string[] = [];
  for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) folders.push(folder);
  return folders;
}
