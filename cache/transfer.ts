// Moves entries between the store and a plain folder, for CI systems that save one. The folder has the layout of a
// remote cache, so its files are independent of the store's schema and are verified in the same way.

import * as fs from "node:fs";
import { join } from "node:path";
import { type Digest, isDigest } from "./digest.ts";
import type { Blob, Entry } from "./entry.ts";
import { makeFolder } from "./folder.ts";
import { isShared, makePrivate } from "./privacy.ts";
import { decodeActionResult, encodeActionResult } from "./remote/action-result.ts";
import { seal, unseal } from "./remote/seal.ts";
import type { Store } from "./store.ts";

/** Marks a folder in which an export may remove what it no longer needs. */
const MARKER = "dbuild-export";
const MARK = "Made by `dbuild cache export`, for `dbuild cache import`.\n";

export interface Transferred {
  readonly entries: number;
  readonly bytes: number;
  /** Entries and blobs that were left out because they were cut short or altered. */
  readonly damaged: number;
}

/** Makes the folder hold just these entries. Gives nothing, and changes nothing, if it holds some other cache. */
export function exportEntries(store: Store, keys: Iterable<Digest>, folder: string): Transferred | undefined {
  const [ac, cas] = [join(folder, "ac"), join(folder, "cas")];
  const marker = join(folder, MARKER);
  const isExport = fs.statSync(marker, { throwIfNoEntry: false })?.isFile() && fs.readFileSync(marker, "utf8") === MARK;
  if (!isExport && [marker, ac, cas].some((path) => fs.lstatSync(path, { throwIfNoEntry: false }))) return undefined;
  makeFolder(folder);
  fs.writeFileSync(marker, MARK);
  for (const path of [ac, cas]) makeFolder(path);
  if (!isShared(store.directory)) for (const path of [ac, cas]) makePrivate(path);

  const entries = new Set<Digest>();
  const blobs = new Map<Digest, Blob>();
  for (const key of keys) {
    const entry = store.get(key);
    if (entry === undefined) continue;
    // Blobs that were never downloaded are left out. The entry is still of use, since a build reads only those it
    // needs.
    for (const blob of Object.values(entry)) if (store.blobs.pin(blob)) blobs.set(blob.digest, blob);
    fs.writeFileSync(join(ac, key), encodeActionResult({ files: seal(key, entry), exitCode: 0 }));
    entries.add(key);
  }
  for (const name of digestsIn(ac)) if (!entries.has(name)) fs.rmSync(join(ac, name));
  for (const name of digestsIn(cas)) fs.rmSync(join(cas, name));
  for (const blob of blobs.values())
    store.blobs.copy({ ...blob, executable: false, mode: undefined }, join(cas, blob.digest));
  return { entries: entries.size, bytes: totalSize(blobs), damaged: 0 };
}

export function importEntries(store: Store, folder: string): Transferred {
  const importer = new Importer(store, folder);
  let entries = 0;
  for (const key of digestsIn(join(folder, "ac"))) {
    const entry = importer.take(key);
    if (entry === undefined) continue;
    store.put(key, entry);
    entries++;
  }
  return { entries, bytes: totalSize(importer.blobs), damaged: importer.damaged };
}

/** Reads single entries of an exported folder. */
export class Importer {
  readonly blobs = new Map<Digest, Blob>();
  damaged = 0;

  constructor(
    private readonly store: Store,
    private readonly folder: string,
  ) {}

  /** The folder's entry for this key, if it has a whole one. Its blobs are pinned in the store, ready for `put`. */
  take(key: Digest): Entry | undefined {
    const path = join(this.folder, "ac", key);
    if (!fs.existsSync(path)) return undefined;
    const entry = unseal(key, decodeActionResult(fs.readFileSync(path))?.files ?? []);
    if (entry === undefined) this.damaged++;
    for (const blob of Object.values(entry ?? {})) this.takeBlob(blob);
    return entry;
  }

  private takeBlob(blob: Blob): void {
    const source = join(this.folder, "cas", blob.digest);
    if (this.blobs.has(blob.digest) || !fs.existsSync(source)) return;
    const copy = this.store.session.temporaryPath();
    fs.copyFileSync(source, copy, fs.constants.COPYFILE_FICLONE);
    if (this.store.blobs.adopt(copy).digest === blob.digest) this.blobs.set(blob.digest, blob);
    else this.damaged++;
  }
}

function digestsIn(folder: string): Digest[] {
  return fs.existsSync(folder) ? fs.readdirSync(folder).filter(isDigest) : [];
}

function totalSize(blobs: ReadonlyMap<Digest, Blob>): number {
  return [...blobs.values()].reduce((sum, { size }) => sum + size, 0);
}
