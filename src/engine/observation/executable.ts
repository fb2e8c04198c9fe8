// The tracer's executable. It is compiled when dbuild is bundled, or else on first use, into the cache.

import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { digestOf } from "../../../cache/digest.ts";
import { makeFolder } from "../../../cache/folder.ts";
import { PACKAGE_ROOT, RUNTIME_FOLDER } from "../../installation.ts";

const SOURCES = join(RUNTIME_FOLDER, "tracer");
const COMPILERS = ["g++", "clang++", "c++"];
/** A static executable starts sooner, and runs on a cluster's nodes whatever they have installed. */
const LINKINGS = [["-static"], []];

export const BUNDLED_FOLDER = join(PACKAGE_ROOT, "dist");

/** Named after its source, so that versions of dbuild can share a cache. */
export function tracerName(): string {
  const texts = readdirSync(SOURCES)
    .sort()
    .map((name) => readFileSync(join(SOURCES, name), "utf8"));
  return `tracer-${process.arch}-${digestOf(texts.join("")).slice(0, 16)}`;
}

/** Gives whether there is an executable at `path` afterwards. */
export async function compileTracer(path: string): Promise<boolean> {
  if (existsSync(path)) return true;
  makeFolder(dirname(path));
  const partial = `${path}.${process.pid}`;
  for (const compiler of [...COMPILERS, process.env.CXX ?? []].flat()) {
    for (const linking of LINKINGS) {
      const args = ["-std=c++17", "-O2", "-s", ...linking, join(SOURCES, "main.cpp"), "-o", partial];
      try {
        await promisify(execFile)(compiler, args);
        renameSync(partial, path);
        return true;
      } catch {
        // The next may be installed.
      }
    }
  }
  return false;
}
