// File events. They are only hints of where to look: stamps decide, so a missed or doubled event does no harm.

import { join } from "node:path";
import { type FSWatcher, watch } from "chokidar";

export interface HintListener {
  hint(path: string): void;
  /** No more hints will come. */
  failed(message: string): void;
}

export class Hints {
  private readonly watchers = new Map<string, FSWatcher>();
  private broken = false;

  constructor(private readonly listener: HintListener) {}

  /**
   * Watches folders and not files, since an editor that saves by renaming replaces the file. Each folder is known by
   * its inode as well, as one that was removed and made again needs a new watch.
   */
  follow(folders: ReadonlyMap<string, number>, keepsOthers: boolean): void {
    if (this.broken) return;
    const wanted = new Map([...folders].map(([folder, inode]) => [`${inode} ${folder}`, folder]));
    for (const [identity, watcher] of this.watchers) {
      if (keepsOthers || wanted.has(identity)) continue;
      this.watchers.delete(identity);
      void watcher.close();
    }
    for (const [identity, folder] of wanted)
      if (!this.watchers.has(identity)) this.watchers.set(identity, this.open(folder));
  }

  async close(): Promise<void> {
    const watchers = [...this.watchers.values()];
    this.watchers.clear();
    await Promise.all(watchers.map((watcher) => watcher.close()));
  }

  private open(folder: string): FSWatcher {
    // Raw events come at once, where chokidar's own are held back for 50 ms or more.
    return watch(folder, { depth: 0, ignoreInitial: true, ignored: (path) => path !== folder })
      .on("raw", (_event, name) => this.listener.hint(join(folder, name ?? "")))
      .on("ready", () => this.listener.hint(folder))
      .on("error", (error) => this.fail(error as NodeJS.ErrnoException));
  }

  private fail(error: NodeJS.ErrnoException): void {
    const limit = { ENOSPC: "fs.inotify.max_user_watches", EMFILE: "fs.inotify.max_user_instances" }[error.code ?? ""];
    if (!limit || this.broken) return;
    this.broken = true;
    void this.close();
    this.listener.failed(
      `the system's limit ${limit} is reached, so dbuild polls instead; raise it with sysctl, or pass --poll`,
    );
  }
}
