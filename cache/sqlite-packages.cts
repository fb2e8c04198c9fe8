// The JavaScript of the two versions of better-sqlite3. This file is CommonJS so that the bundler can take in a version
// that is installed, which saves 10 ms at each start. A `require` in a `try` that it cannot resolve is left to run time.

import type Sqlite from "better-sqlite3";

type PackageName = "better-sqlite3" | "better-sqlite3-napi";

function requirePackage(name: PackageName): typeof Sqlite | undefined {
  try {
    return name === "better-sqlite3" ? require("better-sqlite3") : require("better-sqlite3-napi");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND") return undefined;
    throw error;
  }
}

export = requirePackage;
