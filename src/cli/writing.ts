// Writes the files that a command line asks for, such as reports. Outputs of builds go through the engine instead.

import { chmodSync, cpSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { makeFolder, removeFolder } from "../../cache/folder.ts";
import type { Store } from "../../cache/store.ts";
import { followLinks } from "../../rules/links.ts";
import { BuildError } from "../engine/errors.ts";
import { Aside } from "../engine/outputs/aside.ts";
import { isStream, Ownership } from "../engine/outputs/ownership.ts";
import { partialBeside } from "../engine/outputs/partial.ts";
import { RequestedFiles } from "../engine/outputs/requested.ts";
import { entryAt, statOf } from "../system/stamp.ts";

/** No report is this large, so a larger file is not read to see whether it is one. */
const LARGEST_REPORT = 64 << 20;

/** Node names no file when a disk is full, and an error without one is put down to the cache. */
export function writingTo<T>(path: string, write: () => T): T {
  try {
    makeFolder(dirname(path));
    return write();
  } catch (error) {
    const failure = error as NodeJS.ErrnoException;
    if (failure.syscall) failure.path ??= path;
    throw failure;
  }
}

export class RequestWriter {
  private readonly aside: Aside;

  /** `root` is the workspace's, if there is one. `warn` is told where each file that was in the way has gone. */
  constructor(
    private readonly store: Store,
    root: string | undefined,
    warn: (text: string) => void,
  ) {
    this.aside = new Aside(root, (path, text) => warn(`${relative("", path)}: ${text}`));
  }

  /** `looksLike` matches the text of such a report, so that one which the cache has no record of is replaced too. */
  report(name: string, text: string, looksLike: RegExp): void {
    if (isStream(resolve(name))) {
      writingTo(name, () => writeFileSync(name, text));
      return;
    }
    const files: RequestedFiles = new RequestedFiles(this.store, (path) => {
      const isCandidate = files.latest(path) === undefined && (statOf(path)?.size ?? 0) < LARGEST_REPORT;
      return isCandidate && looksLike.test(readFileSync(path, "utf8"));
    });
    this.replace(followLinks(resolve(name)), (partial) => writeFileSync(partial, text), files);
  }

  /** Puts a copy of the folder `from` at the absolute `path`. What was there is moved aside, since it may hold anything. */
  replaceFolder(path: string, from: string): void {
    const partial = partialBeside(path);
    try {
      writingTo(path, () => {
        cpSync(from, partial, { recursive: true });
        if (entryAt(path)) this.aside.move(path, "a new folder takes its place");
        renameSync(partial, path);
      });
    } finally {
      if (entryAt(partial)) removeFolder(partial);
    }
  }

  /** Puts the file that `write` makes at the absolute `path`, whole or not at all. */
  replace(path: string, write: (partial: string) => void, files = new RequestedFiles(this.store)): void {
    const old = entryAt(path);
    if (old?.isDirectory()) throw new BuildError(`${path}: it is a folder`);
    const partial = partialBeside(path);
    try {
      writingTo(path, () => {
        write(partial);
        if (old?.isFile()) chmodSync(partial, old.mode);
        new Ownership(files, this.aside, (file) => this.store.hasher.both(file).digest).rescue(path);
        renameSync(partial, path);
      });
    } catch (error) {
      if (entryAt(partial)) rmSync(partial);
      const failure = error as NodeJS.ErrnoException;
      throw failure.path === partial ? Object.assign(failure, { path }) : failure;
    }
    files.claim(path);
  }
}
