// The words for an error of the operating system.

import { getSystemErrorMap } from "node:util";

/** Such as "no such file or directory". */
export function causeOf(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}
