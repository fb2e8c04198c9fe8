// One process's private folder in the cache, and the locks that it holds. What a killed process left is removed later.

import { mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import { type Digest, digestOf } from "./digest.ts";
import { makeFolder, removeFolder } from "./folder.ts";

const SESSION_NAME = /^([0-9a-f]{12})-(\d+)-\w{6}$/;
const LOCK_NAME = /^[0-9a-f]{64}\.lock$/;
/** There is no way to tell whether a process on another machine still runs, so its folder is kept this long. */
const FOREIGN_SESSION_MS = 7 * 24 * 3600 * 1000;

export class Session {
  private readonly host = digestOf(hostname() + linkTarget("/proc/self/ns/pid")).slice(0, 12);
  private readonly locks = new Set<string>();
  private folder: string | undefined;
  private count = 0;

  constructor(private readonly parent: string) {}

  /** A path that nobody else uses, on the cache's file system. */
  temporaryPath(): string {
    return join(this.ownFolder(), String(this.count++));
  }

  /**
   * Gives the function that unlocks, or nothing if a running process holds the lock. A lock only keeps two builds from
   * doing the same work. It holds for one machine or container until that restarts, since only there can a waiting
   * build see whether the holder has died.
   */
  tryLock(key: Digest): (() => void) | undefined {
    const path = join(this.parent, `${digestOf(key + this.host + procFile("sys/kernel/random/boot_id"))}.lock`);
    const owner = basename(this.ownFolder());
    const holder = linkTarget(path);
    if (!this.isAlive(holder) || isHalted(holder)) rmSync(path, { force: true });
    try {
      symlinkSync(owner, path);
    } catch (error) {
      // A lock only saves work, so a file system without links goes without.
      return (error as NodeJS.ErrnoException).code === "EEXIST" ? undefined : () => undefined;
    }
    this.locks.add(path);
    return () => {
      if (this.locks.delete(path)) rmSync(path, { force: true });
    };
  }

  /** Removes the folders and locks of processes that have died. */
  sweep(): void {
    makeFolder(this.parent);
    for (const name of readdirSync(this.parent)) {
      const path = join(this.parent, name);
      const owner = LOCK_NAME.test(name) ? linkTarget(path) : name;
      if (!SESSION_NAME.test(owner) || this.isAlive(owner)) continue;
      try {
        removeFolder(path);
      } catch {
        // The dead process's compiler may still be writing there. The next sweep gets it.
      }
    }
  }

  /** Removes all that this process holds. The session may be used again afterwards. */
  clear(): void {
    for (const path of this.locks) rmSync(path, { force: true });
    this.locks.clear();
    if (this.folder) removeFolder(this.folder);
    this.folder = undefined;
  }

  private ownFolder(): string {
    if (!this.folder) {
      this.sweep();
      this.folder = mkdtempSync(join(this.parent, `${this.host}-${process.pid}-`));
    }
    return this.folder;
  }

  private isAlive(name: string): boolean {
    const [, host, pid] = SESSION_NAME.exec(name) ?? [];
    // No owner: there is no lock, or it is being made this instant. Either way, nothing is to be removed.
    if (!host) return true;
    if (host !== this.host) {
      const modified = statSync(join(this.parent, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      return Date.now() - modified < FOREIGN_SESSION_MS;
    }
    return isProcessAlive(Number(pid));
  }
}

export function isProcessAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Whether the session's process is suspended, as by Ctrl-Z, or has ended and waits for its parent to notice. */
function isHalted(session: string): boolean {
  const pid = SESSION_NAME.exec(session)?.[2];
  return pid !== undefined && /^State:\s+[TZ]/m.test(procFile(`${pid}/status`));
}

function procFile(name: string): string {
  try {
    return readFileSync(join("/proc", name), "utf8");
  } catch {
    return "";
  }
}

function linkTarget(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return "";
  }
}
