// The preview's private folder: runners, modules and results. The cache may drop its own copies at any time.

import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Store } from "../../../cache/store.ts";
import type { Loadable } from "../../../rules/preview.ts";
import type { Artifact } from "../../engine/actions/action.ts";
import { LostBlob } from "../../engine/errors.ts";
import type { Context } from "../../engine/tasks/task.ts";

export class PrivateFolder {
  readonly #path = mkdtempSync(join(tmpdir(), "dbuild-preview-"));
  readonly #modules = new Set<string>();
  #named = 0;

  constructor(private readonly store: Store) {}

  /** A name that nothing has yet. */
  newPath(): string {
    return join(this.#path, String(++this.#named));
  }

  moduleOf({ module }: Loadable): string {
    return join(this.#path, `${module.digest}.so`);
  }

  runnerOf({ runner }: Loadable): string {
    return join(this.#path, `${runner.executable.digest}-${runner.library.digest}`, "dbuild-runner");
  }

  async install(context: Context, code: Loadable): Promise<void> {
    const runner = this.runnerOf(code);
    mkdirSync(join(runner, ".."), { recursive: true });
    await this.#copy(context, code.runner.library, join(runner, "..", code.runner.libraryName));
    await this.#copy(context, code.runner.executable, runner);
    await this.#copy(context, code.module, this.moduleOf(code));
    this.#modules.add(this.moduleOf(code));
  }

  /** Removes the other modules. */
  keepOnly(wanted: readonly Loadable[]): void {
    const kept = new Set(wanted.map((code) => this.moduleOf(code)));
    for (const path of this.#modules) {
      if (kept.has(path)) continue;
      this.#modules.delete(path);
      rmSync(path, { force: true });
    }
  }

  remove(): void {
    rmSync(this.#path, { recursive: true, force: true });
  }

  async #copy(context: Context, artifact: Artifact, path: string): Promise<void> {
    const tryCopy = (): boolean => existsSync(path) || this.store.blobs.copy(artifact, path);
    if (tryCopy()) return;
    // Reading an artifact fetches it from the remote cache.
    await context.text(artifact);
    if (!tryCopy()) throw new LostBlob();
  }
}
