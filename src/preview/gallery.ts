// The preview's state: the latest build and a view for each run, with updates for the pages that listen.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ArrayStore } from "./arrays.ts";
import { LiveView, type Studio } from "./live-view.ts";
import type { BuildReport, Update } from "./protocol.ts";
import type { Subject } from "./subject.ts";

/** So many views get a thumbnail before anybody selects them. */
const MAX_GLANCES = 24;

/** Without a subject, the build could not make it, and its view keeps the last good result. */
export interface Exhibit {
  readonly id: string;
  readonly name: string;
  readonly subject?: Subject;
  /** By the build's own run. */
  readonly printed: string;
}

export class Gallery {
  readonly arrays = new ArrayStore();
  readonly #listeners = new Set<(update: Update) => void>();
  readonly #studio: Studio;
  #views = new Map<string, LiveView>();
  #workspaceName = "";
  #building = true;
  #report?: BuildReport;

  constructor() {
    let serial = 0;
    this.#studio = {
      folder: mkdtempSync(join(tmpdir(), "dbuild-preview-")),
      arrays: this.arrays,
      nextSerial: () => ++serial,
      changed: (view) => this.#announce({ kind: "view", view }),
    };
  }

  /** Brings a listener up to date, and keeps it so until the returned function is called. */
  listen(listener: (update: Update) => void): () => void {
    for (const view of this.#views.values()) listener({ kind: "view", view: view.state });
    listener(this.#workspaceUpdate());
    listener(this.#buildUpdate());
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  view(id: string): LiveView | undefined {
    return this.#views.get(id);
  }

  buildStarted(): void {
    this.#building = true;
    this.#announce(this.#buildUpdate());
  }

  buildFinished(report: BuildReport): void {
    this.#building = false;
    this.#report = report;
    this.#announce(this.#buildUpdate());
  }

  exhibit(workspaceName: string, exhibits: readonly Exhibit[]): void {
    const before = this.#views;
    this.#workspaceName = workspaceName;
    this.#views = new Map();
    for (const { id, name, subject, printed } of exhibits) {
      const view = before.get(id) ?? (subject && new LiveView(id, name, subject, this.#studio));
      if (!view) continue;
      this.#views.set(id, view);
      if (!before.has(id)) this.#studio.changed(view.state);
      if (subject) view.rebuilt(subject, printed, this.#views.size <= MAX_GLANCES);
    }
    for (const [id, view] of before) if (!this.#views.has(id)) void view.close();
    this.#announce(this.#workspaceUpdate());
  }

  /** Stops the programs that it started, and removes their results. */
  async close(): Promise<void> {
    await Promise.all([...this.#views.values()].map((view) => view.close()));
    rmSync(this.#studio.folder, { recursive: true, force: true });
  }

  #workspaceUpdate(): Update {
    return { kind: "workspace", name: this.#workspaceName, views: [...this.#views.keys()] };
  }

  #buildUpdate(): Update {
    return { kind: "build", building: this.#building, report: this.#report };
  }

  #announce(update: Update): void {
    for (const listener of this.#listeners) listener(update);
  }
}
