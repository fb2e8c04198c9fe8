// Hidden names beside an output, under which it is written before a rename makes it appear whole.

import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { removeFolder } from "../../../cache/folder.ts";
import { isProcessAlive } from "../../../cache/session.ts";

const PARTIAL_NAME = /^\.dbuild-(\d+)-\d+\.partial$/;
let count = 0;

export function partialBeside(path: string): string {
  return join(dirname(path), `.dbuild-${process.pid}-${count++}.partial`);
}

/** Removes what killed builds left half written in a folder. */
export function sweepPartials(folder: string): void {
  for (const name of readdirSync(folder)) {
    const pid = PARTIAL_NAME.exec(name)?.[1];
    if (pid && !isProcessAlive(Number(pid))) removeFolder(join(folder, name));
  }
}
