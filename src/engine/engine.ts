// The engine's front: give it goals, and it builds them. One engine serves a command, or all the builds of a watch.

import type { RemoteCache } from "../../cache/entry.ts";
import { keepWithinLimit } from "../../cache/gc.ts";
import type { Store } from "../../cache/store.ts";
import { type Stamp, UNTRUSTED } from "../system/stamp.ts";
import { Artifacts } from "./actions/artifacts.ts";
import { Rebuilder } from "./actions/rebuilder.ts";
import type { Attempt, BuildMode } from "./attempt.ts";
import { describeError } from "./errors.ts";
import type { Executor } from "./execution/executor.ts";
import { ExecutionQueue } from "./execution/queue.ts";
import type { WorkerOptions } from "./execution/workers.ts";
import { Files } from "./files.ts";
import type { BuildEvent, BuildResult } from "./reporting/events.ts";
import { historyOf, recordChains } from "./reporting/history.ts";
import { Journal } from "./reporting/journal.ts";
import { Scheduler } from "./tasks/scheduler.ts";
import type { Task } from "./tasks/task.ts";
import { Traces } from "./tasks/traces.ts";

export interface EngineOptions {
  readonly store: Store;
  readonly remote?: RemoteCache;
  /** An exported cache that is only read, for the runtime as it was compiled when dbuild was installed. */
  readonly precompiled?: string;
  readonly executor: Executor;
  readonly jobs: number;
  readonly functions: WorkerOptions;
  /** A digest of dbuild's own code, so that no result of another version of the rules or the compiler is reused. */
  readonly version: string;
  readonly sizeLimit: number;
  /** The user's home. */
  readonly home?: string;
}

export interface BuildRequest extends BuildMode {
  readonly signal?: AbortSignal;
  /** Filled as the build goes, so that a watcher can tell when it has become obsolete. */
  readonly observed?: Map<string, Stamp>;
  readonly onEvent?: (event: BuildEvent) => void;
}

/** A build that loses a blob starts over and pins each blob it uses. Only a failing disk needs the third attempt. */
const ATTEMPTS = 3;

export class Engine {
  readonly store: Store;
  private readonly artifacts: Artifacts;
  private readonly queue: ExecutionQueue;
  private readonly traces: Traces;

  constructor(private readonly options: EngineOptions) {
    this.store = options.store;
    this.artifacts = new Artifacts(options.store, options.remote, options.precompiled);
    this.queue = new ExecutionQueue(this.artifacts, options.executor, options.jobs, options.functions);
    this.traces = new Traces(options.store.notes(`traces ${options.version}`));
  }

  /** One build at a time. After a cancelled one, its processes go on until the next build or `close`. */
  async build<T>(goals: readonly Task<T>[], request: BuildRequest = {}): Promise<BuildResult<T>> {
    const journal = new Journal(request.onEvent ?? (() => undefined));
    this.store.index.refresh();
    this.traces.age();
    let attempt: Attempt;
    let values: (T | undefined)[];
    let count = 0;
    do {
      attempt = this.newAttempt(request, journal, count > 0);
      const rebuilder = new Rebuilder(attempt, this.artifacts, this.queue, this.options.version);
      values = await new Scheduler(attempt, rebuilder, this.traces, this.store.directory).reach(goals);
    } while (attempt.lostBlob && !attempt.signal.aborted && ++count < ATTEMPTS);

    const cancelled = attempt.signal.aborted;
    if (attempt.lostBlob && !cancelled) {
      journal.say({ kind: "error", text: `files in the cache ${this.store.directory} keep being damaged` });
    }
    if (!cancelled) await this.finish(attempt);
    // A file changed under a running action. An untrusted stamp makes a watcher build again, and prevents a receipt.
    if (!attempt.settled) attempt.observed.set(attempt.root ?? "/", UNTRUSTED);
    const ok = !attempt.failed && !attempt.lostBlob && !cancelled;
    const { keys, observed, reusable } = attempt;
    return {
      ok,
      cancelled,
      values,
      actions: journal.actions(),
      messages: journal.messages,
      keys,
      observed,
      reusable,
      ms: journal.elapsed(),
    };
  }

  /** Gets ahead with the work that a change to this file will cause. It affects no result, so it never fails. */
  async rehearse(file: string): Promise<void> {
    await this.queue.rehearsals.rehearse(file).catch(() => undefined);
  }

  async close(): Promise<void> {
    await this.queue.drain();
    this.store.close();
  }

  private newAttempt(request: BuildRequest, journal: Journal, pinsHits: boolean): Attempt {
    return {
      ...request,
      // A writable remote cache is offered every entry that the goals use, also those that have long been fresh.
      thorough: request.thorough || pinsHits || this.options.remote?.writable,
      signal: request.signal ?? new AbortController().signal,
      files: new Files(this.store),
      journal,
      pinsHits,
      keys: new Set(),
      observed: request.observed ?? new Map(),
      failed: false,
      lostBlob: false,
      settled: true,
      reusable: true,
      home: this.options.home,
    };
  }

  private async finish({ dryRun, keys, root, journal }: Attempt): Promise<void> {
    const { store } = this;
    await this.queue.drain();
    await this.artifacts.finishUploads();
    try {
      store.release();
      if (dryRun) return;
      store.touch(keys);
      recordChains(historyOf(store, root), journal.actions());
      keepWithinLimit(store, this.options.sizeLimit);
    } catch (error) {
      journal.say({ kind: "warning", text: describeError(error, store.directory) });
    }
  }
}
