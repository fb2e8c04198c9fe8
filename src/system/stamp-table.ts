// Many stamps, in the form that is quickest to check. A build with nothing to do is little else than a thousand such
// checks, and making the text of each stamp would take longer than its system call.

import { ABSENT, isFolderMark, numbersOf, type Stamp, statOf } from "./stamp.ts";

export interface StampTable {
  readonly absent: readonly string[];
  readonly present: readonly string[];
  /** In base 64, `WIDTH` doubles for each present path. */
  readonly numbers: string;
}

const WIDTH = 4;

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
  const numbers = new Float64Array(new Uint8Array(Buffer.from(encoded, "base64")).buffer);
  const holds = (path: string, index: number): boolean => {
    const stats = statOf(path);
    const at = WIDTH * index;
    if (!stats || stats.ino !== numbers[at]) return false;
    const isSame =
      stats.size === numbers[at + 1] && stats.mtimeMs === numbers[at + 2] && stats.ctimeMs === numbers[at + 3];
    return isSame || isFolderMark(path);
  };
  return present.every(holds) && !absent.some((path) => statOf(path));
}
