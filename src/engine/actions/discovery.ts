// What an action was seen to read, as a part of its key.
//
// An action that runs processes has two entries. Under the key of what it declares lie the latest lists of its accesses;
// under a key that also holds one list and what those accesses find lie its outputs.

import { resolve } from "node:path";
import { digestOf } from "../../../cache/digest.ts";
import type { Blob, Entry } from "../../../cache/entry.ts";
import type { Attempt } from "../attempt.ts";
import { type Access, fieldOf, hasPath, isWithin, locate } from "../observation/access.ts";
import { type Outlook, Values } from "../observation/values.ts";
import type { Context, Task } from "../tasks/task.ts";
import type { Action, Discovered, Use } from "./action.ts";
import { keyOf, toolsOf } from "./key.ts";

/** Starts the names in an entry of lists. */
const LIST = ".discovered";
/**
 * How many lists of accesses an action keeps. Branches, and versions of dbuild that share a cache, include different
 * headers, so one list would not do. A miss tries them all.
 */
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

export function outlookOf({ work, supervisor }: Action, { root, home }: Attempt): Outlook {
  if ("function" in work) return { root, mounts: {}, path: [] };
  // A `PATH` of the step's own is in its key already.
  const path = work.env?.PATH === undefined ? toolsOf(work)[0]?.env.PATH : undefined;
  return {
    root,
    mounts: { ...work.mounts, ...(home !== undefined && { "~": home }) },
    path: path?.split(":") ?? [],
    builtEntries: supervisor?.builtEntries,
  };
}

/** Works out what a list's accesses find. As a task, it is done once for all the actions that read the same files. */
export function discoveredTask(list: Blob, action: Action, attempt: Attempt): Task<Discovered> {
  const { supervisor } = action;
  // Checkouts share the task of an action that knows nothing of the workspace, such as a compile of the runtime.
  const outlook = { ...outlookOf(action, attempt), ...(!supervisor && { root: undefined }) };
  return {
    id: `discovered ${list.digest} ${digestOf(JSON.stringify(outlook))}`,
    fingerprint: supervisor?.fingerprint,
    probe: true,
    async run(context) {
      const accesses = await accessesIn(list, context);
      const values = new Values(outlook, context, attempt.files);
      const record: Record<string, string> = {};
      for (const access of accesses) {
        const value = values.of(access);
        if (value !== undefined) record[fieldOf(access)] = value;
      }
      const uses = supervisor ? usesOf(accesses, outlook) : [];
      return { list, record, uses, digest: digestOf(list.digest + keyOf(record)) };
    },
  };
}

export async function accessesIn(list: Blob, context: Context): Promise<Access[]> {
  return JSON.parse(await context.text({ ...list, from: "" }));
}

/** The accesses that concern the workspace. */
export function usesOf(accesses: readonly Access[], { root, mounts }: Outlook): Use[] {
  return accesses.flatMap((access) => {
    const [kind, name] = access;
    if (kind.startsWith("missed")) return { kind, path: name };
    const path = hasPath(access) ? resolve("/", locate(name, mounts)) : "";
    return root !== undefined && isWithin(path, root) ? { kind, path } : [];
  });
}
