// Where the cache is and how large it may grow. A build with nothing to do loads this file, so keep its imports few.

import { homedir } from "node:os";
import { join, resolve } from "node:path";

export function cacheDirectory(env: NodeJS.ProcessEnv): string {
  if (env.DBUILD_CACHE_DIR) return resolve(env.DBUILD_CACHE_DIR);
  return resolve(env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache"), "dbuild");
}

/** The folder, inside the cache's, of the files that answer a build with nothing to do. */
export const RECEIPTS_FOLDER = "receipts";

export const DEFAULT_SIZE_LIMIT = 10 * 2 ** 30;

/** Reads sizes such as `500M`, `1.5GB` and `4096`. */
export function parseSize(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?$/i.exec(text.trim());
  if (!match) return undefined;
  return Math.floor(Number(match[1]) * 1024 ** " kmgt".indexOf(match[2]?.toLowerCase() ?? " "));
}

export function formatSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${" KMGT"[power]}iB`;
}
