// A file of JSON lines to which several processes append at once. It needs no locks, which a cluster's file system may lack.

import * as fs from "node:fs";
import { statOf } from "../../system/stamp.ts";
import { isSameFile } from "../../system/walk.ts";

const NEWLINE = 10;

export class Log<Line> {
  /** The file that has been read, and how far. */
  private file: fs.Stats | undefined;
  private offset = 0;

  constructor(readonly path: string) {}

  /** The lines since the last call; or all of them, with `isAll`, if the file is another one by now. */
  readNew(): { readonly lines: Line[]; readonly isAll: boolean } {
    let descriptor: number;
    try {
      descriptor = fs.openSync(this.path, "r");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
      this.file = undefined;
      return { lines: [], isAll: true };
    }
    try {
      const file = fs.fstatSync(descriptor);
      const isAll = !this.file || !isSameFile(this.file, file) || file.birthtimeMs !== this.file.birthtimeMs;
      if (isAll) this.offset = 0;
      this.file = file;
      return { lines: this.readRest(descriptor), isAll };
    } finally {
      fs.closeSync(descriptor);
    }
  }

  append(lines: readonly Line[]): void {
    if (lines.length === 0) return;
    for (let isKept = false; !isKept; ) {
      const descriptor = fs.openSync(this.path, "a");
      try {
        fs.writeFileSync(descriptor, textOf(lines));
        // `replace` in another process may have put a new file in this one's place.
        const current = statOf(this.path);
        isKept = current === undefined || isSameFile(current, fs.fstatSync(descriptor));
      } finally {
        fs.closeSync(descriptor);
      }
    }
  }

  /** Puts `lines` in the place of those that have been read. Lines that others have added since then stay. */
  replace(lines: readonly Line[]): void {
    const partial = `${this.path}.${process.pid}`;
    const descriptor = fs.openSync(this.path, "r");
    try {
      if (!this.file || !isSameFile(this.file, fs.fstatSync(descriptor))) return;
      fs.writeFileSync(partial, textOf(lines));
      fs.renameSync(partial, this.path);
      this.append(this.readRest(descriptor));
      this.file = undefined;
    } finally {
      fs.closeSync(descriptor);
    }
  }

  private readRest(descriptor: number): Line[] {
    const buffer = Buffer.alloc(Math.max(0, fs.fstatSync(descriptor).size - this.offset));
    const bytes = buffer.subarray(0, fs.readSync(descriptor, buffer, 0, buffer.length, this.offset));
    const whole = bytes.lastIndexOf(NEWLINE) + 1;
    this.offset += whole;
    return bytes
      .toString("utf8", 0, whole)
      .split("\n")
      .flatMap((line) => {
        try {
          return line === "" ? [] : [JSON.parse(line) as Line];
        } catch {
          return []; // A crash cut the line short.
        }
      });
  }
}

/** The first newline ends whatever a crashed writer has left. */
function textOf(lines: readonly unknown[]): string {
  return `\n${lines.map((line) => JSON.stringify(line)).join("\n")}\n`;
}
