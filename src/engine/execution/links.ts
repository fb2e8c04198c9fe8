// Large inputs reach a step as links, so that they are never copied. A step that would behave otherwise with a copy,
// such as `tar`, or one that writes to its input, shows that in the tracer's report, and starts over with copies.

import { realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { FileInput, Input } from "../actions/action.ts";
import type { Files } from "../files.ts";
import { isWithin } from "../observation/access.ts";
import type { Line } from "../observation/report.ts";
import { orNothing } from "../observation/values.ts";

/** Larger inputs do not pass through memory. */
export const LARGE_BYTES = 32 << 20;

/** The names of the large files among a step's inputs, and of those in a folder whose small files are large together. */
export function largeInputs(inputs: Readonly<Record<string, Input>>, cwd: string, files: Files): Set<string> {
  const sizes = Object.entries(inputs).flatMap(([name, input]) =>
    "file" in input && !isAbsolute(name) ? { name, size: files.stat(input.file)?.size ?? 0 } : [],
  );
  // The step's own folder holds its scripts, which may look for their neighbours beside a link's target.
  const foldersOf = (name: string): string[] => {
    const folder = dirname(name);
    return folder === "." || isWithin(cwd, folder) ? [] : [folder, ...foldersOf(folder)];
  };
  const totals = new Map<string, number>();
  for (const { name, size } of sizes) {
    if (size <= LARGE_BYTES) for (const folder of foldersOf(name)) totals.set(folder, (totals.get(folder) ?? 0) + size);
  }
  const isInLargeFolder = (name: string): boolean =>
    foldersOf(name).some((folder) => (totals.get(folder) ?? 0) > LARGE_BYTES);
  return new Set(sizes.flatMap(({ name, size }) => (size > LARGE_BYTES || isInLargeFolder(name) ? name : [])));
}

/** Whether a link kept the step from doing what it would have done with a copy. `links` are by name, within `work`. */
export function linksMattered(links: ReadonlyMap<string, FileInput>, work: string, lines: readonly Line[]): boolean {
  const having = (tag: string): Line[] => lines.filter((line) => line.tag === tag);
  const refusedIn = new Set(having("refused").map(({ real }) => dirname(real)));
  const browsed = new Set(having("browsed").map(({ real }) => real));
  const missing = new Set(lines.flatMap(({ tag, name, found }) => (tag === "read" && found === "" ? name : [])));
  const seenAsLinks = new Set(lines.flatMap(({ name, found }) => (found === "link" ? name : [])));
  const named = new Set(lines.map(({ name }) => name));
  return [...links].some(([name, { file, linkable }]) => {
    // A cluster's node may not see the workspace.
    if (missing.has(name)) return true;
    if (linkable === "always") return false;
    if (refusedIn.size > 0 && refusedIn.has(dirname(orNothing(() => realpathSync.native(file)) ?? file))) return true;
    // A tool that goes on to the link's target is only working out the file's real path.
    const wasNoticed = (seenAsLinks.has(name) && !named.has(file)) || browsed.has(dirname(join(work, name)));
    return linkable === "unlessNoticed" && wasNoticed;
  });
}
