// Turns what a step left in its scratch folder into a cache entry, and finds an output in an entry again.
//
// An entry is a flat list of files. An output that is a folder is stored as the files in it, and each folder, which may
// be empty and has permissions too, as an empty file named `FOLDER/.`.

import { copyFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, relative } from "node:path";
import type { Blob, Entry } from "../../../cache/entry.ts";
import type { Store } from "../../../cache/store.ts";
import { causeOf } from "../../system/cause.ts";
import { statOf } from "../../system/stamp.ts";
import { LinkCycle, membersOf } from "../../system/walk.ts";

const FOLDER_MARK = "/.";

/** A file or folder of an output. */
export interface Piece {
  /** From the output, which is itself `.`. */
  readonly path: string;
  readonly isFolder: boolean;
  readonly blob: Blob;
}

interface Found {
  readonly name: string;
  readonly stats: Stats;
}

/** Takes the outputs out of `scratch`, or says in a sentence why it cannot. The sentence's paths start at `cwd`. */
export function collectOutputs(
  store: Store,
  { scratch, cwd }: { readonly scratch: string; readonly cwd: string },
  outputs: readonly string[],
): { readonly entry: Entry; readonly failure?: string } {
  const found = findOutputs(scratch, outputs, (path) => relative(cwd, path) || ".");
  if (typeof found === "string") return { entry: {}, failure: found };

  const realScratch = realpathSync.native(scratch);
  const sources = found.map(({ name, stats }) => {
    const path = join(realScratch, name);
    if (stats.isDirectory() || realpathSync.native(path) === path) return path;
    // Adopting moves a file, and behind a link may lie another output or a file of the user's.
    const copy = store.session.temporaryPath();
    copyFileSync(path, copy);
    return copy;
  });
  const allowed = statSync(scratch).mode & 0o777;
  const blobs = found.map(({ name, stats }, at) => {
    const blob = stats.isDirectory() ? store.blobs.adoptText("") : store.blobs.adopt(sources[at]);
    const mode = chosenMode(stats, allowed);
    return [stats.isDirectory() ? name + FOLDER_MARK : name, mode === undefined ? blob : { ...blob, mode }];
  });
  return { entry: Object.fromEntries(blobs) };
}

function findOutputs(scratch: string, outputs: readonly string[], shown: (path: string) => string): Found[] | string {
  const missing = outputs.find((name) => !statOf(join(scratch, name)));
  if (missing) return `it did not write its output ${shown(join(scratch, missing))}`;
  try {
    const found = outputs.flatMap((output) =>
      membersOf(join(scratch, output), "follow links").map(({ path, stats }) => ({ name: join(output, path), stats })),
    );
    const odd = found.find(({ stats }) => !stats.isFile() && !stats.isDirectory());
    return odd ? `its output ${shown(join(scratch, odd.name))} is neither a file nor a folder` : found;
  } catch (error) {
    if (error instanceof LinkCycle) return `the link ${shown(error.link)} in its output ${error.message}`;
    return `cannot read its output ${shown((error as NodeJS.ErrnoException).path ?? scratch)}: ${causeOf(error)}`;
  }
}

/** Nothing if the file is readable by all and has just the permissions that the umask `allowed`. */
function chosenMode(stats: Stats, allowed: number): number | undefined {
  const mode = stats.mode & 0o777;
  const usual = allowed & (mode & 0o100 ? 0o777 : 0o666);
  return mode === usual && (mode & 0o644) === 0o644 ? undefined : mode;
}

/** Each folder comes before what it holds. None if the entry lacks the output. */
export function piecesOf(entry: Entry, output: string): Piece[] {
  if (entry[output]) return [{ path: ".", isFolder: false, blob: entry[output] }];
  const pieces = Object.keys(entry)
    .filter((name) => name.startsWith(`${output}/`))
    .map((name) => ({
      path: join(name.slice(output.length + 1)),
      isFolder: name.endsWith(FOLDER_MARK),
      blob: entry[name],
    }));
  const rank = ({ path }: Piece): number => (path === "." ? 0 : path.length);
  return pieces.sort((one, other) => rank(one) - rank(other));
}
