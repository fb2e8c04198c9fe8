// A receipt answers a build that has nothing to do, before the rest of dbuild is even loaded. It holds the stamp of
// every file that the last such build looked at, and what that build would print.

import { readFileSync, renameSync, utimesSync, writeFileSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Digest } from "../../../cache/digest.ts";
import { makeFolder } from "../../../cache/folder.ts";
import { indexLooksDamaged } from "../../../cache/index-file.ts";
import { cacheDirectory, RECEIPTS_FOLDER } from "../../../cache/location.ts";
import { entryAt, type Stamp, UNTRUSTED } from "../../system/stamp.ts";
import { type StampTable, tableHolds, tableOf } from "../../system/stamp-table.ts";

/** A file descriptor, and text for it. */
export type Output = readonly [1 | 2, string];

/** A file that the command dates anew each time. That changes its stamp, so its content must vouch for it. */
export interface Redated {
  readonly path: string;
  readonly digest: Digest;
  readonly mode: number;
}

export interface Receipt {
  /** Stands for all that the result depends on, apart from files. */
  readonly situation: string;
  readonly stamps: readonly (readonly [string, Stamp])[];
  readonly redated: readonly Redated[];
  readonly output: readonly Output[];
}

type Stored = Omit<Receipt, "stamps"> & { readonly stamps: StampTable };

export async function replayReceipt(situation: string): Promise<boolean> {
  let receipt: Stored;
  try {
    receipt = JSON.parse(readFileSync(pathOf(situation), "utf8"));
    if (receipt.situation !== situation || !tableHolds(receipt.stamps)) return false;
    // A damaged index forces a real build, so that it is rebuilt now and not while the user waits for an edit.
    if (indexLooksDamaged(cacheDirectory(process.env))) return false;
    for (const file of receipt.redated) if (!(await isIntact(file))) return false;
    const now = new Date();
    for (const { path } of receipt.redated) utimesSync(path, now, now);
  } catch {
    return false;
  }
  for (const [descriptor, text] of receipt.output) print(descriptor, Buffer.from(text));
  return true;
}

async function isIntact({ path, digest, mode }: Redated): Promise<boolean> {
  const { createHash } = await import("node:crypto");
  return entryAt(path)?.mode === mode && createHash("sha256").update(readFileSync(path)).digest("hex") === digest;
}

/** Saves nothing if a stamp is too recent to trust. */
export function saveReceipt(receipt: Receipt): void {
  if (receipt.stamps.some((entry) => entry[1] === UNTRUSTED)) return;
  const path = pathOf(receipt.situation);
  const partial = `${path}.${process.pid}.receipt`;
  try {
    makeFolder(dirname(path));
    writeFileSync(partial, JSON.stringify({ ...receipt, stamps: tableOf(receipt.stamps) } satisfies Stored));
    renameSync(partial, path);
  } catch {
    // A receipt that cannot be written only makes the next build slower.
  }
}

/** FNV-1a, since loading `node:crypto` takes longer than all of this. A collision only costs a receipt. */
function pathOf(situation: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < situation.length; index++)
    hash = Math.imul(hash ^ situation.charCodeAt(index), 0x01000193);
  return join(cacheDirectory(process.env), RECEIPTS_FOLDER, `${(hash >>> 0).toString(16)}.receipt`);
}

/** Once some text has had to go through a stream, the rest must follow it there to stay in order. */
let streaming = false;

/** `process.stdout` takes milliseconds to set up, so it is left for what does not fit the pipe at once. */
function print(descriptor: 1 | 2, bytes: Buffer): void {
  let written = 0;
  try {
    if (!streaming) written = writeSync(descriptor, bytes);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return;
  }
  streaming ||= written < bytes.length;
  if (streaming) (descriptor === 1 ? process.stdout : process.stderr).write(bytes.subarray(written));
}
