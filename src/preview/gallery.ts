// The preview's state: a view for each run, and the pages that look at them. It decides which views are run.

import { ArrayStore } from "./arrays.ts";
import { LiveView } from "./live-view.ts";
import type { BuildReport, Update } from "./protocol.ts";
import type { PrivateFolder } from "./runner/folder.ts";
import type { Shared } from "./runner/results.ts";

/** So many views get a thumbnail before anybody selects them. */
export const MAX_THUMBNAILS = 24;
/** The run for a thumbnail waits until all else has been quiet for a while, and is cut short if it is slow. */
const THUMBNAIL_DELAY_MS = 400;
const THUMBNAIL_RUN_MS = 3000;
/** So many views that no page shows keep their runner, and with it their images. */
const MAX_IDLE_RUNNERS = 2;

export interface Page {
  selected?: string;
  send(update: Update): void;
}

export class Gallery {
  readonly arrays = new ArrayStore();
  readonly #shared: Shared;
  readonly #pages = new Set<Page>();
  #views = new Map<string, LiveView>();
  /** What the pages were last told of each view. */
  readonly #told = new WeakMap<LiveView, string>();
  #workspace: Update = { kind: "workspace", name: "", views: [] };
  #build?: Update;
  /** The views that pages have shown, the latest last. */
  readonly #recent = new Set<LiveView>();
  #thumbnail?: { readonly view: LiveView; readonly limit: NodeJS.Timeout };
  readonly #thumbnailKeys = new WeakMap<LiveView, string | undefined>();
  #quiet?: NodeJS.Timeout;
  #waiters: (() => boolean)[] = [];

  constructor(folder: PrivateFolder) {
    let serial = 0;
    this.#shared = { folder, arrays: this.arrays, nextSerial: () => ++serial };
  }

  get views(): LiveView[] {
    return [...this.#views.values()];
  }

  view(id: string): LiveView | undefined {
    return this.#views.get(id);
  }

  isShown({ id }: LiveView): boolean {
    return [...this.#pages].some(({ selected }) => selected === id);
  }

  /** Brings a page up to date, and keeps it so. */
  join(page: Page): void {
    for (const view of this.views) page.send({ kind: "view", view: view.state });
    page.send(this.#workspace);
    if (this.#build) page.send(this.#build);
    this.#pages.add(page);
  }

  leave(page: Page): void {
    this.#pages.delete(page);
    this.refresh();
  }

  reportBuild(report: BuildReport): void {
    this.#build = { kind: "build", report };
    this.#announce(this.#build);
  }

  /** Views that stay keep their settings and results. */
  list(workspaceName: string, listed: readonly { readonly id: string; readonly name: string }[]): void {
    const before = this.#views;
    const viewOf = (id: string, name: string): LiveView =>
      before.get(id) ?? new LiveView(id, name, this.#shared, () => this.refresh());
    this.#views = new Map(listed.map(({ id, name }) => [id, viewOf(id, name)]));
    for (const view of before.values()) {
      if (this.#views.has(view.id)) continue;
      this.#recent.delete(view);
      void view.close();
    }
    this.refresh();
    this.#workspace = { kind: "workspace", name: workspaceName, views: [...this.#views.keys()] };
    this.#announce(this.#workspace);
  }

  /** Comes after any change: starts and cancels jobs to suit it, and tells the pages. */
  refresh(): void {
    this.#connectViews();
    const wanted = new Set(this.views.filter((view) => this.isShown(view)));
    for (const view of wanted) {
      this.#recent.delete(view);
      this.#recent.add(view);
    }
    if (this.#thumbnail) wanted.add(this.#thumbnail.view);
    for (const view of wanted) for (const source of view.neighbours.sources) wanted.add(source);
    for (const view of this.#views.values()) {
      if (wanted.has(view)) view.update();
      else if (view.results.running && !view.isCurrent) view.abandon();
    }
    if (this.#thumbnail && !this.#isUnderWay(this.#thumbnail.view)) this.#endThumbnail();
    this.#closeIdleRunners(wanted);

    for (const view of this.#views.values()) this.#tell(view);
    this.#waiters = this.#waiters.filter((isDone) => !isDone());
    clearTimeout(this.#quiet);
    this.#quiet = setTimeout(() => this.#startThumbnail(), THUMBNAIL_DELAY_MS).unref();
  }

  /** Resolves once the view has no job. */
  whenIdle(view: LiveView): Promise<void> {
    return new Promise((resolve) => {
      const isDone = (): boolean => {
        if (!view.results.running) resolve();
        return !view.results.running;
      };
      if (!isDone()) this.#waiters.push(isDone);
    });
  }

  async close(): Promise<void> {
    const { views } = this;
    this.#views = new Map();
    this.#pages.clear();
    clearTimeout(this.#thumbnail?.limit);
    this.#thumbnail = undefined;
    await Promise.all(views.map((view) => view.close()));
  }

  /** A change spreads from each view with settings to those that read its outputs. */
  #connectViews(): void {
    const changed = new Set(this.views.filter(({ settings }) => Object.keys(settings).length > 0));
    const sources = new Map(this.views.map((view) => [view, [] as LiveView[]]));
    const follows = (view: LiveView, other: LiveView): boolean =>
      view === other || (sources.get(view)?.some((source) => follows(source, other)) ?? false);
    const read = new Set<LiveView>();
    for (const source of changed) {
      const built = source.subject?.built ?? [];
      const isBuilt = (path: string): boolean => built.some((output) => `${path}/`.startsWith(`${output}/`));
      for (const view of built.length > 0 ? this.#views.values() : []) {
        // A file that was chosen in the page could close a circle.
        if (!view.filesRead.some(isBuilt) || follows(source, view)) continue;
        sources.get(view)?.push(source);
        read.add(source);
        changed.add(view);
      }
    }
    for (const [view, own] of sources) view.neighbours = { sources: own, isRead: read.has(view) };
  }

  #isUnderWay(view: LiveView): boolean {
    return view.results.running !== undefined || view.neighbours.sources.some((source) => this.#isUnderWay(source));
  }

  /** A program without a run may be meant for other inputs, so it is not started before somebody has selected it. */
  #startThumbnail(): void {
    if (this.#thumbnail || this.#pages.size === 0) return;
    const isDue = (view: LiveView): boolean =>
      view.inBuild === "done" &&
      view.buildErrors.length === 0 &&
      (view.id.startsWith("run.") || view.results.latest !== undefined) &&
      !view.isCurrent &&
      view.key() !== this.#thumbnailKeys.get(view);
    const view = this.views.slice(0, MAX_THUMBNAILS).find(isDue);
    if (!view) return;
    this.#thumbnailKeys.set(view, view.key());
    const cutShort = (): void => {
      if (!this.isShown(view)) view.abandon();
      this.#endThumbnail();
      this.refresh();
    };
    this.#thumbnail = { view, limit: setTimeout(cutShort, THUMBNAIL_RUN_MS) };
    this.refresh();
  }

  #endThumbnail(): void {
    clearTimeout(this.#thumbnail?.limit);
    this.#thumbnail = undefined;
  }

  #closeIdleRunners(wanted: ReadonlySet<LiveView>): void {
    const kept = [...this.#recent].filter((view) => !wanted.has(view)).slice(-MAX_IDLE_RUNNERS);
    for (const view of this.#views.values()) {
      const { results } = view;
      if (results.hasRunner && !results.running && !wanted.has(view) && !kept.includes(view))
        void results.closeRunner();
    }
  }

  #tell(view: LiveView): void {
    const { state } = view;
    // A film's frames are many, and the serial number stands for them.
    const text = JSON.stringify({ ...state, result: state.result?.serial, previous: state.previous?.serial });
    if (text === this.#told.get(view)) return;
    this.#told.set(view, text);
    this.#announce({ kind: "view", view: state });
  }

  #announce(update: Update): void {
    for (const page of this.#pages) page.send(update);
  }
}
