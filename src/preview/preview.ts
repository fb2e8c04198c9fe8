// Joins the preview to a watch: adds its goals to each build, passes on what happens, and carries out the pages' requests.

import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Store } from "../../cache/store.ts";
import type { BuildEvent, Message } from "../engine/reporting/events.ts";
import type { Task } from "../engine/tasks/task.ts";
import { PACKAGE_ROOT } from "../installation.ts";
import type { Planned } from "../watch/project.ts";
import type { Round, WatchObserver } from "../watch/watcher.ts";
import { BuildLog } from "./build-log.ts";
import { listChoices } from "./choices.ts";
import { Gallery, MAX_THUMBNAILS, type Page } from "./gallery.ts";
import { ViewBuilder } from "./goals.ts";
import { keepSettings } from "./keep.ts";
import { type Listed, listViews } from "./listing.ts";
import type { LiveView } from "./live-view.ts";
import type { Reply, Request } from "./protocol.ts";
import { PrivateFolder } from "./runner/folder.ts";
import { type PreviewServer, serve } from "./server.ts";

/** While a build runs, its progress goes to the pages at most this often. */
const PROGRESS_MS = 150;

export interface PreviewOptions {
  /** 0 is any free one. */
  readonly port: number;
  readonly store: Store;
  /** Words a message as the terminal does. */
  readonly format: (message: Message) => string;
  /** Asks the watcher for another build, although no file has changed. */
  readonly rebuild: () => void;
}

export class Preview implements WatchObserver {
  readonly #folder: PrivateFolder;
  readonly #gallery: Gallery;
  readonly #builders = new WeakMap<LiveView, ViewBuilder>();
  #server?: PreviewServer;
  #planned?: Planned;
  #listed: readonly Listed[] = [];
  #log: BuildLog;
  #progress?: NodeJS.Timeout;

  constructor(private readonly options: PreviewOptions) {
    this.#folder = new PrivateFolder(options.store);
    this.#gallery = new Gallery(this.#folder);
    this.#log = new BuildLog(options.format);
  }

  /** Gives the address to open. */
  async listen(): Promise<string> {
    const pageFolder = join(PACKAGE_ROOT, "dist", "preview");
    const answer = (page: Page, request: Request): Reply => this.#answer(page, request);
    this.#server = await serve({ gallery: this.#gallery, answer, pageFolder, port: this.options.port });
    return this.#server.address;
  }

  goals(planned: Planned): Task<unknown>[] {
    const gallery = this.#gallery;
    this.#planned = planned;
    this.#listed = listViews(planned);
    gallery.list(basename(planned.plan.root), this.#listed);
    const own = gallery.views.map((view, index) => {
      const needsCode = index < MAX_THUMBNAILS || view.subject !== undefined;
      const wanted = gallery.isShown(view) ? "draft" : needsCode ? "code" : "nothing";
      return this.#builderOf(view).goals(planned.plan, this.#listed[index], wanted);
    });
    return [
      ...own.flatMap(({ replacements }) => replacements),
      ...own.map(({ goal }) => goal),
      ...planned.plan.goals(planned.selection),
    ];
  }

  buildStarted(): void {
    this.#log = new BuildLog(this.options.format);
    this.#reportSoon();
  }

  event(event: BuildEvent): void {
    this.#log.add(event);
    this.#reportSoon();
    const label = event.type === "started" ? event.label : undefined;
    const view = label?.stage === "run" ? this.#gallery.view(`run.${label.name}`) : undefined;
    if (!view) return;
    view.inBuild = "running";
    this.#gallery.refresh();
  }

  buildFinished(round: Round): void {
    clearTimeout(this.#progress);
    this.#progress = undefined;
    const { views } = this.#gallery;
    for (const view of views) view.inBuild = "done";
    this.#folder.keepOnly(views.flatMap(({ subject }) => subject?.code ?? []));
    this.#gallery.refresh();
    this.#gallery.reportBuild(this.#log.report(round));
  }

  async close(): Promise<void> {
    clearTimeout(this.#progress);
    this.#server?.close();
    await this.#gallery.close();
    this.#folder.remove();
  }

  #reportSoon(): void {
    this.#progress ??= setTimeout(() => {
      this.#progress = undefined;
      this.#gallery.refresh();
      this.#gallery.reportBuild(this.#log.report());
    }, PROGRESS_MS);
  }

  #builderOf(view: LiveView): ViewBuilder {
    const builder =
      this.#builders.get(view) ?? new ViewBuilder(view, this.#gallery, this.#folder, (run) => this.#log.errorsOf(run));
    this.#builders.set(view, builder);
    return builder;
  }

  #answer(page: Page, request: Request): Reply {
    const view = this.#gallery.view(request.view);
    if (!view) throw new Error("there is no such view");
    const reply = this.#carryOut(page, view, request);
    this.#gallery.refresh();
    return reply ?? {};
  }

  #carryOut(page: Page, view: LiveView, request: Request): Reply | undefined {
    const { rebuild } = this.options;
    const builder = this.#builderOf(view);
    switch (request.kind) {
      case "select":
        page.selected = view.id;
        if (builder.prepared !== "draft") rebuild();
        return;
      case "set": {
        const { chosenFiles } = view;
        view.set(request.changes, request.gesture);
        // Only a build can have the watcher look at more files.
        if (!isDeepStrictEqual(chosenFiles, view.chosenFiles)) rebuild();
        return;
      }
      case "range":
        view.setSliderRange(request.flag, request.range);
        return;
      case "stop":
        view.stop();
        if (view.inBuild !== "running") return;
        builder.stopRun(true);
        rebuild();
        return;
      case "run":
        view.runAgain();
        builder.stopRun(false);
        if (view.buildErrors.length > 0) rebuild();
        return;
      case "files":
        return { files: view.subject ? listChoices(view.subject) : [] };
      case "keep": {
        const listed = this.#listed.find(({ id }) => id === view.id);
        if (!this.#planned || !listed || !view.subject) throw new Error("the program has not been built yet");
        return { text: keepSettings(this.#planned.plan.workspace, listed, view.subject.signature, view.settings) };
      }
    }
  }
}
