// Joins a detached header and its data into one file, which can then be stored under any name.

import { appendFileSync, copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { readChunks } from "../../cache/digest.ts";
import { dataFilesOf } from "./data-files.ts";

/** Expects a header as a Diderot program writes it, with one data file on the last line. Any other file is just copied. */
export function copyAttached(from: string, to: string): void {
  const [data] = dataFilesOf(from);
  if (data === undefined) {
    copyFileSync(from, to);
    return;
  }
  writeFileSync(to, readFileSync(from, "utf8").replace(/^data file: .*/ms, "\n"));
  readChunks(resolve(dirname(from), data), (chunk) => appendFileSync(to, chunk));
}
