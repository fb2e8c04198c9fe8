// Many stamps, in the form that is quickest to check. A build with nothing to do is little else than a thousand such
// checks, and making each file's `Stats` and the text of its stamp would take three times as long as the system call.

import { ABSENT, isFolderMark, numbersOf, type Stamp, statOf } from "./stamp.ts";

export interface StampTable {
  readonly absent: readonly string[];
  readonly present: readonly string[];
  /** In base 64, `WIDTH` doubles for each present path. */
  readonly numbers: string;
}

const WIDTH = 4;

interface Fields {
  readonly ino: number;
  readonly size: number;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
}

export function tableOf(stamps: readonly (readonly [string, Stamp])[]): StampTable {
  const present = stamps.filter((entry) => entry[1] !== ABSENT);
  const numbers = new Float64Array(WIDTH * present.length);
  for (let at = 0; at < present.length; at++) numbers.set(numbersOf(present[at][1]), WIDTH * at);
  return {
    absent: stamps.filter((entry) => entry[1] === ABSENT).map((entry) => entry[0]),
    present: present.map((entry) => entry[0]),
    numbers: Buffer.from(numbers.buffer).toString("base64"),
  };
}

export function tableHolds({ absent, present, numbers: encoded }: StampTable): boolean {
  const stat = quickestStat();
  const numbers = new Float64Array(new Uint8Array(Buffer.from(encoded, "base64")).buffer);
  const holds = (path: string, index: number): boolean => {
    const fields = stat(path);
    const at = WIDTH * index;
    if (!fields || fields.ino !== numbers[at]) return false;
    const isSame =
      fields.size === numbers[at + 1] && fields.mtimeMs === numbers[at + 2] && fields.ctimeMs === numbers[at + 3];
    return isSame || isFolderMark(path);
  };
  return present.every(holds) && !absent.some((path) => stat(path));
}

interface Binding {
  stat(path: string, bigint: false, request: undefined, throwIfNoEntry: false): Float64Array | undefined;
}

/** Their `statSync` makes four Dates for each file. They are finished, so the binding below it cannot change. */
const SLOW_VERSIONS = /^20\.(1[2-9]|20)\./;
/** Places in the binding's array. Each time is in seconds, and followed by its nanoseconds. */
const [INODE, SIZE, MODIFIED, CHANGED] = [7, 8, 12, 14];

function quickestStat(): (path: string) => Fields | undefined {
  // An option of Node's may forbid the binding, or have it print a warning.
  const hasOptions = process.execArgv.length > 0 || process.env.NODE_OPTIONS || process.env.NODE_PENDING_DEPRECATION;
  if (hasOptions || !SLOW_VERSIONS.test(process.versions.node)) return statOf;
  const binding = (process as unknown as { binding(name: "fs"): Binding }).binding("fs");
  return (path) => {
    try {
      const found = binding.stat(path, false, undefined, false);
      if (!found) return undefined;
      const mtimeMs = found[MODIFIED] * 1e3 + found[MODIFIED + 1] / 1e6;
      const ctimeMs = found[CHANGED] * 1e3 + found[CHANGED + 1] / 1e6;
      return { ino: found[INODE], size: found[SIZE], mtimeMs, ctimeMs };
    } catch {
      return undefined;
    }
  };
}
