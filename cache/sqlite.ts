// Loads better-sqlite3. No one version of it has binaries for every Node.js that dbuild runs on, and compiling takes
// minutes. So package.json lists two as optional, and npm skips one whose `engines` exclude the Node.js in use:
//
//   better-sqlite3-napi   version 13, which holds its binaries, for Node.js 22.14 or newer and glibc 2.34 or newer
//   better-sqlite3        version 12.9.0, the last with a binary to download for Node.js 20; it has none for 26
//
// Both are pinned exactly, since a bundle holds their JavaScript and must meet the binary of the same version.

import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type Sqlite from "better-sqlite3";
import requirePackage from "./sqlite-packages.cts";

export interface SqliteLibrary {
  open(path: string, timeoutMs: number): Sqlite.Database;
  readonly SqliteError: typeof Sqlite.SqliteError;
}

export class NoSqliteError extends Error {}

/** An older Node.js crashes on version 13's binary. */
const NODE_API_OF_13 = 10;

const { resolve } = createRequire(import.meta.filename);
let loaded: SqliteLibrary | undefined;

export function loadSqlite(): SqliteLibrary {
  if (Number(process.versions.napi) >= NODE_API_OF_13) {
    loaded ??= tryPackage("better-sqlite3-napi", `prebuilds/${process.platform}-${process.arch}.node`);
  }
  loaded ??= tryPackage("better-sqlite3", "build/Release/better_sqlite3.node");
  if (loaded) return loaded;
  const remedy = "install dbuild again, with npm's --allow-scripts=better-sqlite3 if it skips install scripts";
  const needs = "Where there is no binary to download, that needs make, python3 and g++";
  throw new NoSqliteError(`SQLite is not compiled for Node.js ${process.versions.node}; ${remedy}. ${needs}`);
}

/**
 * Gives nothing if the package is missing, or its binary does not fit this machine. The binary is named because the
 * package's own search for it fails in a bundle.
 */
function tryPackage(name: Parameters<typeof requirePackage>[0], binary: string): SqliteLibrary | undefined {
  try {
    const nativeBinding = join(dirname(resolve(`${name}/package.json`)), binary);
    const Database = requirePackage(name);
    if (!Database) return undefined;
    const open = (path: string, timeout: number): Sqlite.Database => new Database(path, { timeout, nativeBinding });
    open(":memory:", 0).close();
    return { open, SqliteError: Database.SqliteError };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "MODULE_NOT_FOUND" || code === "ERR_DLOPEN_FAILED") return undefined;
    throw error;
  }
}
