// Checks the index's file without loading SQLite, which would slow a build that has nothing to do.

import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";

export const INDEX_NAME = "index.sqlite";

/** Whether the file is cut short or is no database. It may seem so while another process is writing it. */
export function indexLooksDamaged(directory: string): boolean {
  let descriptor: number;
  try {
    descriptor = openSync(join(directory, INDEX_NAME), "r");
  } catch {
    return false;
  }
  try {
    const header = Buffer.alloc(32);
    readSync(descriptor, header);
    const [pageSize, pages] = [header.readUInt16BE(16), header.readUInt32BE(28)];
    return !header.toString("latin1").startsWith("SQLite format 3\0") || fstatSync(descriptor).size < pageSize * pages;
  } finally {
    closeSync(descriptor);
  }
}
