// The errors with which a task ends early. The engine catches them all, and reports a failed build as its result.

import { NoSqliteError } from "../../cache/sqlite.ts";
import { causeOf } from "../system/cause.ts";

/** A fault that the user can mend. Its message is shown as it is. */
export class BuildError extends Error {
  constructor(
    message: string,
    /** The absolute path of the file at fault. */
    readonly file?: string,
  ) {
    super(message);
  }
}

/** Something that the task needs has failed and said why, or the build is ending. */
export class Stopped extends Error {}

/** A blob is gone or damaged. The build starts over, and checks each cache hit before it relies on it. */
export class LostBlob extends Stopped {}

/** The message to show for an error. One that is neither the user's nor the system's is a bug, and keeps its stack. */
export function describeError(error: unknown, cacheDirectory: string): string {
  if (error instanceof BuildError || error instanceof NoSqliteError) return error.message;
  const { code, path, syscall, stack } = error as NodeJS.ErrnoException;
  const ofIndex = code?.startsWith("SQLITE_") ?? false;
  if (!syscall && !ofIndex) return `a bug in dbuild: ${stack ?? error}`;
  const holds = (outer: string, inner: string): boolean => `${inner}/`.startsWith(`${outer}/`);
  if (path && !holds(cacheDirectory, path) && !holds(path, cacheDirectory)) return `${path}: ${causeOf(error)}`;
  const full = ["ENOSPC", "EDQUOT", "EFBIG", "SQLITE_FULL"].includes(code ?? "");
  const advice = full ? "free some space, run `dbuild cache gc`, or set" : "set";
  return `cannot use the cache ${cacheDirectory}: ${causeOf(error)}; ${advice} DBUILD_CACHE_DIR to a folder that you can write to`;
}
