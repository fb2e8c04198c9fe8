// Files that an action turned out to read, such as system headers and libraries.
//
// Such an action has two entries. Under the key of what it declares lies the list of those files; under a key that
// also holds their contents lie its outputs.

import { dirname, isAbsolute, resolve } from "node:path";
import { type Digest, digestOf } from "../../cache/digest.ts";
import type { Blob } from "../../cache/entry.ts";
import type { Discovery, Processes } from "./action.ts";
import type { Attempt } from "./attempt.ts";
import { DISCOVERED, type KeyRecord, keyOf } from "./key.ts";
import { isRecent, stampSince } from "./stamp.ts";
import type { Context, Task } from "./task.ts";

/** The one output of the entry that holds the list. */
export const LIST = ".discovered";

export interface Discovered {
  /** The content of each file that exists. */
  readonly record: KeyRecord;
  /** Stands for the list and for `record`. */
  readonly digest: Digest;
}

/** A task, since a thousand programs read the same headers, and its trace spares later builds the whole list. */
export function discoveredTask(list: Blob, work: Processes, attempt: Attempt): Task<Discovered> {
  return {
    id: `discovered ${list.digest} ${JSON.stringify(work.mounts ?? {})}`,
    probe: true,
    async run(context) {
      const record: Record<string, string> = {};
      for (const name of JSON.parse(await context.text({ ...list, from: "" })) as string[]) {
        const digest = look(context, attempt, locate(name, work));
        if (digest) record[DISCOVERED + name] = digest;
      }
      return { record, digest: digestOf(list.digest + keyOf(record)) };
    },
  };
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
  const isOld = (path: string): boolean => {
    const stats = files.stat(path);
    return stats !== undefined && !isRecent(stats, time) && files.unchanged(path);
  };
  return read.every((name) => DISCOVERED + name in found.record) && discoveredPaths(found, work).every(isOld);
}

/** A failure may be mended in any file that the action looked at, so a watcher must know of them. */
export function watchFailure({ read, sought }: Discovery, work: Processes, time: number, { observed }: Attempt): void {
  for (const name of [...read, ...sought.filter((path) => !isAbsolute(path))]) {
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
function look(context: Context, { files, root }: Attempt, path: string): Digest | undefined {
  if (files.stat(path) || (root && path.startsWith(`${root}/`))) return context.digest(path);
  let missing = path;
  while (!files.stat(dirname(missing))) missing = dirname(missing);
  context.stat(missing === path ? dirname(path) : missing);
  return undefined;
}
