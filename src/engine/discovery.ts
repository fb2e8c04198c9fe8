// Files that an action turned out to read, such as system headers and libraries.
//
// Such an action has two entries. Under the key of what it declares lies the list of those files; under a key that
// also holds their contents lie its outputs.

import { dirname, isAbsolute } from "node:path";
import { type Digest, digestOf } from "../../cache/digest.ts";
import type { Blob } from "../../cache/entry.ts";
import type { Processes } from "./action.ts";
import type { Attempt } from "./attempt.ts";
import { DISCOVERED, type KeyRecord, keyOf } from "./key.ts";
import { isRecent } from "./stamp.ts";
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

/** Whether an action that began at `time` saw the contents that the record holds. */
export function heldStill(discovered: Discovered, work: Processes, time: number, { files }: Attempt): boolean {
  return discoveredPaths(discovered, work).every((path) => {
    const stats = files.stat(path);
    return stats && !isRecent(stats, time) && files.unchanged(path);
  });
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
