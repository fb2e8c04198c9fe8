// Looks into a file that may be anything.

import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";

/** Up to `count` bytes. Nothing for what is no readable file. Opening a pipe does not wait for a writer. */
export function bytesAt(path: string, offset: number, count: number): Buffer | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    if (!fstatSync(descriptor).isFile()) return undefined;
    const bytes = Buffer.allocUnsafe(count);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, count, offset));
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
