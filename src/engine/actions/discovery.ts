// Files that an action turned out to read, such as system headers and libraries.
//
// Such an action has two entries. Under the key of what it declares lie the latest lists of those files; under a key
// that also holds one list and its files' contents lie its outputs.

import { dirname, isAbsolute, resolve } from "node:path";
import { type Digest, digestOf } from "../../../cache/digest.ts";
import type { Blob, Entry } from "../../../cache/entry.ts";
import { hasEntry, stampSince } from "../../system/stamp.ts";
import type { Attempt } from "../attempt.ts";
import type { Context, Task } from "../tasks/task.ts";
import type { Discovered, Discovery, Processes } from "./action.ts";
import { DISCOVERED, keyOf } from "./key.ts";

/** Starts the names in an entry of lists. */
const LIST = ".discovered";
/** Branches, and versions of dbuild that share a cache, differ in what their headers include. A miss tries them all. */
const MOST_LISTS = 4;

/** The latest first. None if the entry holds outputs. */
export function listsIn(entry: Entry | undefined): Blob[] {
  return Array.from({ length: MOST_LISTS }, (_, at) => entry?.[listName(at)] ?? []).flat();
}

export function entryOfLists(lists: readonly Blob[]): Entry {
  const distinct = [...new Map(lists.map((list) => [list.digest, list])).values()];
  return Object.fromEntries(distinct.slice(0, MOST_LISTS).map((list, at) => [listName(at), list]));
}

function listName(at: number): string {
  return at === 0 ? LIST : `${LIST}-${at}`;
}

/** A task, since a thousand programs read the same headers, and its trace spares later builds the whole list. */
export function discoveredTask(list: Blob, work: Processes, attempt: Attempt): Task<Discovered> {
  return {
    id: `discovered ${list.digest} ${JSON.stringify(work.mounts ?? {})}`,
    probe: true,
    async run(context) {
      const record: Record<string, string> = {};
      const look = looker(context, attempt);
      for (const name of await namesIn(list, context)) {
        const digest = look(locate(name, work));
        if (digest) record[DISCOVERED + name] = digest;
      }
      return { list, record, digest: digestOf(list.digest + keyOf(record)) };
    },
  };
}

export async function namesIn(list: Blob, context: Context): Promise<string[]> {
  return JSON.parse(await context.text({ ...list, from: "" }));
}

export function discoveredPaths({ record }: Discovered, work: Processes): string[] {
  return Object.keys(record).map((field) => locate(field.slice(DISCOVERED.length), work));
}

/** Whether an action that began at `time`, and read these files, saw the contents that the record holds. */
export function heldStill(
  found: Discovered,
  read: readonly string[],
  work: Processes,
  time: number,
  { files }: Attempt,
): boolean {
  const isOld = (path: string): boolean => files.unchangedSince(path, time);
  return read.every((name) => DISCOVERED + name in found.record) && discoveredPaths(found, work).every(isOld);
}

/** A failure may be mended in any file that the action looked at, so a watcher must know of them. */
export function watchFailure(discovery: Discovery, work: Processes, time: number, { observed }: Attempt): void {
  const { read, sought, missed = [] } = discovery;
  for (const name of [...read, ...missed, ...sought.filter((path) => !isAbsolute(path))]) {
    const path = locate(name, work);
    if (path) observed.set(resolve(path), stampSince(resolve(path), time));
  }
}

/** Not normalised, since `..` after a link does not cancel it. */
function locate(name: string, { mounts = {} }: Processes): string {
  if (isAbsolute(name)) return name;
  const mount = Object.keys(mounts).find((candidate) => name.startsWith(`${candidate}/`));
  return mount ? mounts[mount] + name.slice(mount.length) : "";
}

/** Most names are places where a header is not. Outside the workspace, one folder's stamp vouches for many of them. */
function looker(context: Context, { files, root }: Attempt): (path: string) => Digest | undefined {
  const folders = new Map<string, boolean>();
  const isThere = (folder: string): boolean => {
    let there = folders.get(folder);
    if (there === undefined) {
      there = files.stat(folder) !== undefined;
      if (!there && isThere(dirname(folder))) context.stat(folder);
      folders.set(folder, there);
    }
    return there;
  };
  const workspace = root && `${root}/`;
  return (path) => {
    if (workspace && path.startsWith(workspace)) return context.digest(path);
    const folder = dirname(path);
    if (!isThere(folder)) return undefined;
    // A link that leads nowhere can come to life without a change to its folder.
    if (hasEntry(path)) return context.digest(path);
    context.stat(folder);
    return undefined;
  };
}
