// Who may read the cache. It holds every output, and those may be patients' data, so it is its owner's alone unless it
// has been shared. The choice is stored in the cache, so that no user's command can undo it by accident.

import * as fs from "node:fs";
import { join } from "node:path";
import { makeFolder } from "./folder.ts";
import { INDEX_NAME } from "./index-file.ts";
import { RECEIPTS_FOLDER } from "./location.ts";

/** Backup tools, and dbuild's search for sources, skip a folder with this tag. */
const TAG = "CACHEDIR.TAG";
const SHARED_MARK = "shared-with-group";
const FOLDERS = ["blobs", "tmp", RECEIPTS_FOLDER];
const INDEX_FILES = ["", "-wal", "-shm", "-journal"].map((suffix) => INDEX_NAME + suffix);
const SET_GROUP_ID = 0o2000;

export function isShared(directory: string): boolean {
  return fs.existsSync(join(directory, SHARED_MARK));
}

/** Makes the cache's folder if need be, and closes what dbuild keeps there to other users. */
export function prepareCache(directory: string): void {
  makeFolder(directory);
  if (fs.readdirSync(directory).length === 0) {
    fs.writeFileSync(join(directory, TAG), "Signature: 8a477f597d28d172789f06886806bc55\n");
  }
  if (isShared(directory)) return;
  // Without the tag the folder holds other files too, as /tmp does, and is not dbuild's to close.
  if (fs.existsSync(join(directory, TAG))) makePrivate(directory);
  for (const name of FOLDERS) makeFolder(join(directory, name));
  // SQLite takes an empty file for a new database, and gives its journals that file's permissions.
  if (!fs.existsSync(join(directory, INDEX_NAME))) fs.appendFileSync(join(directory, INDEX_NAME), "", { mode: 0o600 });
  for (const name of [...FOLDERS, ...INDEX_FILES]) makePrivate(join(directory, name));
}

/** Lets the group of the cache's folder read and write all of it, whatever each member's umask. */
export function shareCache(directory: string): void {
  fs.writeFileSync(join(directory, SHARED_MARK), "Made by `dbuild cache share`. `dbuild cache unshare` undoes it.\n");
  const shards = Array.from({ length: 256 }, (_, at) => join("blobs", at.toString(16).padStart(2, "0")));
  const { gid } = fs.statSync(directory);
  for (const name of [".", ...FOLDERS, ...shards]) makeFolder(join(directory, name));
  for (const path of [".", ...FOLDERS, ...shards, ...INDEX_FILES].map((name) => join(directory, name))) {
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    if (!stats || !isMine(stats)) continue;
    fs.chownSync(path, stats.uid, gid);
    fs.chmodSync(path, stats.mode | (stats.isDirectory() ? SET_GROUP_ID | 0o070 : 0o060));
  }
}

export function unshareCache(directory: string): void {
  fs.rmSync(join(directory, SHARED_MARK), { force: true });
  prepareCache(directory);
}

/** Only a file's owner can change its permissions, so other users' files are left as they are. */
export function makePrivate(path: string): void {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  try {
    if (stats && stats.mode & 0o077 && isMine(stats)) fs.chmodSync(path, stats.mode & ~0o077);
  } catch (error) {
    // SQLite's journals come and go, and some file systems, such as FAT, have no permissions to change.
    if (!["ENOENT", "EPERM", "ENOTSUP"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

function isMine({ uid }: fs.Stats): boolean {
  return uid === process.geteuid?.();
}
