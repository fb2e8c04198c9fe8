// Builds, and builds again whenever something that the build looked at has changed.
//
//               change              quiet
//        idle ──────────► settling ─────────► building ─── done ───► idle
//                            ▲                   │ change
//                            └─── cancelling ◄───┘
//
// `settling` waits for a save, or a branch switch, to finish. `cancelling` is short: the engine keeps the cancelled
// build's processes for the next one to adopt. The build's own outputs are no change, since it knows their stamps.

import { dirname } from "node:path";
import { setFlagsFromString } from "node:v8";
import { labelText } from "../engine/actions/action.ts";
import type { Engine } from "../engine/engine.ts";
import { describeError } from "../engine/errors.ts";
import type { ActionReport, BuildEvent, BuildResult } from "../engine/reporting/events.ts";
import type { Task } from "../engine/tasks/task.ts";
import { FINE_TICK_MS, type Stamp, stampOf, statOf, UNTRUSTED } from "../system/stamp.ts";
import type { Problem } from "../workspace/index.ts";
import { Hints } from "./hints.ts";
import { type Planned, type Project, removeStaleProducts } from "./project.ts";

type State = "idle" | "settling" | "building" | "cancelling" | "closed";

/** How a build ended. */
export type Round = (Planned & { readonly result: BuildResult }) | { readonly problems: readonly Problem[] };

export interface WatchObserver {
  buildStarted?(): void;
  event?(event: BuildEvent): void;
  /** Not called for a build that was cancelled: another `buildStarted` follows. */
  buildFinished?(round: Round): void;
  buildCancelled?(): void;
  warn?(text: string): void;
}

export interface WatchOptions {
  readonly engine: Engine;
  readonly project: Project;
  readonly observers: readonly WatchObserver[];
  /** Do without file events, which a network file system does not deliver. */
  readonly poll: boolean;
  /** The tasks to build each time. By default, all the steps that the command line selects. */
  readonly goals?: (planned: Planned) => Task<unknown>[];
}

/** How long files must stay unchanged before a build starts. After this long a new stamp can be trusted, too. */
const QUIET_MS = FINE_TICK_MS;
const MOST_SETTLING_MS = 500;
const POLL_MS = 150;
/** With file events, polling only covers what lies outside the workspace, such as the toolchain. */
const BACKGROUND_POLL_MS = 500;
/** Polling gets at most this share of one core. */
const POLL_LOAD = 0.05;
/** After this long, a stamp that was too recent to trust has aged. */
const DISTRUST_MS = 2200;

export class Watcher {
  private state: State = "idle";
  private observed = new Map<string, Stamp>();
  /** Paths that changed during the build. It may have read them already without having listed them in `observed` yet. */
  private readonly hintedMeanwhile = new Set<string>();
  private lastSaved: string | undefined;
  private hints: Hints | undefined;
  private controller = new AbortController();
  private building: Promise<void> = Promise.resolve();
  /** The plan for which the products of removed programs were last deleted. */
  private tidied: Planned | undefined;
  /** What cancelled builds finished. The next build finds that work up to date, and so must report it in their place. */
  private unreported: readonly ActionReport[] = [];
  private enteredAt = 0;
  private readonly timers: { settle?: NodeJS.Timeout; check?: NodeJS.Timeout; poll?: NodeJS.Timeout } = {};

  constructor(private readonly options: WatchOptions) {}

  /** Watches until `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    // Left to itself, V8 answers a steady stream of short-lived objects by growing its heap to several times their size.
    setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=30");
    const failed = (message: string): void => {
      this.hints = undefined;
      this.warn(message);
    };
    if (!this.options.poll) this.hints = new Hints({ hint: (path) => this.hint(path), failed });
    this.build();
    this.pollAfter(POLL_MS);
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    this.enter("closed");
    for (const timer of Object.values(this.timers)) clearTimeout(timer);
    this.controller.abort();
    await Promise.all([this.building, this.hints?.close()]);
  }

  /** Builds again as if a file had changed, since the goals have. */
  rebuild(): void {
    this.changed();
  }

  private enter(state: State): void {
    this.state = state;
    this.enteredAt = Date.now();
  }

  private hint(path: string): void {
    const { reads } = this.options.project;
    if (this.state === "building") this.hintedMeanwhile.add(path);
    if (!this.observed.has(path) && !reads.has(path) && !reads.has(dirname(path))) return;
    const isObserved = this.observed.has(path);
    // A branch switch changes many files, and their results are often in the cache.
    const isFirstSaved = isObserved && (this.state === "idle" || this.lastSaved === path);
    if (isObserved) this.lastSaved = path;
    if (this.state === "settling" || (isObserved && this.isChanged(path, true))) this.changed();
    // Whether a folder's new content matters is known only after loading the workspace again.
    else if (!isObserved) this.timers.check ??= setTimeout(() => this.check([]), QUIET_MS);
    if (isFirstSaved && this.state === "settling") setImmediate(() => this.options.engine.rehearse(path));
  }

  private check(paths: Iterable<string>): void {
    clearTimeout(this.timers.check);
    this.timers.check = undefined;
    if (this.state !== "idle" && this.state !== "building") return;
    const aged = Date.now() - this.enteredAt > DISTRUST_MS;
    if ([...paths].some((path) => this.isChanged(path, aged)) || this.refresh()) this.changed();
    else this.followFolders();
  }

  /** A stamp that was too recent to trust cannot tell, so the caller says whether to `suspect` such a file. */
  private isChanged(path: string, suspect: boolean): boolean {
    const stamp = this.observed.get(path);
    return stamp === UNTRUSTED ? suspect && this.state === "idle" : stamp !== stampOf(path);
  }

  private pollAfter(ms: number): void {
    this.timers.poll = setTimeout(() => {
      const began = performance.now();
      this.check(this.observed.keys());
      this.pollAfter(Math.max(this.hints ? BACKGROUND_POLL_MS : POLL_MS, (performance.now() - began) / POLL_LOAD));
    }, ms);
  }

  private changed(): void {
    if (this.state === "building") {
      this.enter("cancelling");
      this.controller.abort();
    } else if (this.state === "idle") {
      this.settle();
    } else if (this.state === "settling" && Date.now() - this.enteredAt < MOST_SETTLING_MS) {
      this.timers.settle?.refresh();
    }
  }

  private settle(): void {
    this.enter("settling");
    const quiet = (): void => {
      // An editor empties a file, or moves it away, before it writes the new text, and may be slow about that.
      const isHalfSaved = this.lastSaved !== undefined && !statOf(this.lastSaved)?.size;
      if (isHalfSaved && Date.now() - this.enteredAt < MOST_SETTLING_MS) this.timers.settle?.refresh();
      else this.build();
    };
    this.timers.settle = setTimeout(quiet, QUIET_MS);
  }

  private build(): void {
    this.enter("building");
    this.controller = new AbortController();
    this.observed = new Map();
    this.lastSaved = undefined;
    this.building = this.buildOnce()
      .catch((error) => this.warn(describeError(error, this.options.engine.store.directory)))
      .then(() => {
        if (this.state === "cancelling") this.settle();
        else if (this.state === "building") this.enter("idle");
        this.check([...this.hintedMeanwhile].filter((path) => this.observed.has(path)));
        this.hintedMeanwhile.clear();
      });
  }

  private async buildOnce(): Promise<void> {
    const { engine, project, observers } = this.options;
    for (const observer of observers) observer.buildStarted?.();
    this.refresh();
    const { planned } = project;
    // With no goals, the engine drops the processes that a cancelled build left.
    if (!planned.ok) await engine.build([]);
    const round = planned.ok ? await this.buildGoals(planned.value) : planned;
    const isCancelled = "result" in round && round.result.cancelled;
    for (const observer of observers) {
      if (isCancelled) observer.buildCancelled?.();
      else observer.buildFinished?.(round);
    }
  }

  private async buildGoals(planned: Planned): Promise<Round> {
    const { engine, observers } = this.options;
    const { plan, selection } = planned;
    if (this.tidied !== planned) removeStaleProducts(engine.store, plan);
    this.tidied = planned;
    const goals = this.options.goals?.(planned) ?? plan.goals({ ...selection, tests: [] });
    const onEvent = (event: BuildEvent): void => {
      if (this.state === "building") for (const observer of observers) observer.event?.(event);
    };
    const { signal } = this.controller;
    const result = await engine.build(goals, {
      root: plan.root,
      keepGoing: true,
      signal,
      observed: this.observed,
      onEvent,
    });
    const actions = withEarlierWork(result.actions, this.unreported);
    this.unreported = result.cancelled ? actions : [];
    return { ...planned, result: { ...result, actions } };
  }

  private refresh(): boolean {
    try {
      return this.options.project.refresh();
    } catch (error) {
      this.warn(describeError(error, this.options.engine.store.directory));
      return false;
    }
  }

  private followFolders(): void {
    if (!this.hints) return;
    const { project } = this.options;
    const root = project.planned.ok ? project.planned.value.plan.root : project.cwd;
    const paths = [...project.reads.keys(), ...this.observed.keys()].filter((path) => path.startsWith(root));
    const candidates = new Set([root, ...project.reads.keys(), ...paths.map(dirname)]);
    const folders = new Map<string, number>();
    for (const folder of candidates) {
      const stats = folder.startsWith(root) ? statOf(folder) : undefined;
      if (stats?.isDirectory()) folders.set(folder, stats.ino);
    }
    // A build that is still running, perhaps for hours, has not yet looked at all that it will.
    this.hints.follow(folders, this.state === "building");
  }

  private warn(text: string): void {
    for (const observer of this.options.observers) observer.warn?.(text);
  }
}

function withEarlierWork(reports: readonly ActionReport[], earlier: readonly ActionReport[]): readonly ActionReport[] {
  if (earlier.length === 0) return reports;
  const idOf = ({ label }: ActionReport): string => labelText(label);
  const redone = new Set(reports.filter(({ outcome }) => outcome !== "fresh").map(idOf));
  const kept = earlier.filter(
    (report) => ["ran", "restored", "fetched"].includes(report.outcome) && !redone.has(idOf(report)),
  );
  const ids = new Set(kept.map(idOf));
  return [...kept, ...reports.filter((report) => !ids.has(idOf(report)))];
}
