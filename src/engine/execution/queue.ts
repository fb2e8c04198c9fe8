// Decides when actions execute: `jobs` at a time, the longest chain first.
//
// An execution outlives a cancelled build. The next build adopts it if it wants the same key, and it is killed as
// soon as that build shows other needs. So a save cancels only the work that it made obsolete.

import { availableParallelism } from "node:os";
import { setImmediate as nextTurn } from "node:timers/promises";
import PQueue from "p-queue";
import type { Artifacts } from "../actions/artifacts.ts";
import { Stopped } from "../errors.ts";
import { onceStarted } from "../tasks/task.ts";
import type { Executor } from "./executor.ts";
import { Rehearsals } from "./rehearsals.ts";
import { type Execution, type Order, Sandbox } from "./sandbox.ts";
import { type WorkerOptions, Workers } from "./workers.ts";

export interface Timed extends Execution {
  /** By `Date.now()` and by `performance.now()`. */
  readonly date: number;
  readonly began: number;
  readonly ms: number;
}

/** A build's interest in an execution. */
export interface Claim {
  readonly signal: AbortSignal;
  /** Asked just before the execution starts. If the answer is no, it is dropped. */
  isWanted(): boolean;
  onStart(): void;
  /** The order that is likely to come after this one. */
  follower?(): Promise<Order | undefined>;
}

interface Running {
  readonly identity: string;
  readonly result: Promise<Timed>;
  readonly controller: AbortController;
  claim: Claim;
  started: boolean;
}

/** Time for a new build to adopt what it still wants. */
const ADOPTION_MS = 50;
const LATE_ADOPTION_MS = 3000;
const OFFLOADED_JOBS = 256;

export class ExecutionQueue {
  private readonly running = new Map<string, Running>();
  private readonly abandon = new WeakMap<AbortSignal, Set<() => void>>();
  private readonly processes: PQueue;
  private readonly calls: PQueue;
  private readonly offloaded = new PQueue({ concurrency: OFFLOADED_JOBS });
  private readonly workers: Workers;
  private readonly sandbox: Sandbox;
  readonly rehearsals: Rehearsals;
  private adoptionTimer: NodeJS.Timeout | undefined;

  constructor(
    artifacts: Artifacts,
    private readonly executor: Executor,
    jobs: number,
    functions: WorkerOptions,
  ) {
    this.processes = new PQueue({ concurrency: jobs });
    // Calls are short, and give the diagnostics that the user is waiting for: they do not queue behind processes.
    this.calls =
      jobs === 1 ? this.processes : new PQueue({ concurrency: Math.min(jobs, Math.max(2, availableParallelism())) });
    this.workers = new Workers(functions, () => (jobs === 1 ? 0 : this.calls.size));
    this.sandbox = new Sandbox(artifacts, executor, this.workers);
    this.rehearsals = new Rehearsals(this.workers);
  }

  /** Rejects with `Stopped` as soon as the claim's build is cancelled. */
  execute(identity: string, order: Order, priority: number, claim: Claim): Promise<Timed> {
    if (claim.signal.aborted) return Promise.reject(new Stopped());
    const adopted = this.running.get(identity);
    // A build that only adopts may last for hours, and what it has not adopted must not run on for as long.
    if (adopted) setTimeout(() => claim.signal.aborted || this.dropOrphans(), LATE_ADOPTION_MS).unref();
    const running = adopted ?? this.enqueue(identity, order, priority, claim);
    this.running.set(identity, running);
    running.claim = claim;
    if (running.started) claim.onStart();
    return new Promise<Timed>((resolve, reject) => {
      const leave = (): void => reject(new Stopped());
      const waiters = this.waitersOf(claim.signal).add(leave);
      running.result.then(resolve, reject).finally(() => {
        waiters.delete(leave);
        if (!claim.signal.aborted) this.forget(running);
      });
    });
  }

  /** Kills what no build wants, and waits until nothing runs. */
  async drain(): Promise<void> {
    this.dropOrphans();
    await Promise.all([this.processes, this.calls, this.offloaded].map((queue) => queue.onIdle()));
    await Promise.all([this.workers.close(), this.sandbox.dismissStandbys()]);
  }

  private enqueue(identity: string, order: Order, priority: number, claim: Claim): Running {
    const isCall = "function" in order.action.work;
    const queue = isCall ? this.calls : this.executor.offloads?.(order.demand) ? this.offloaded : this.processes;
    // A cancelled build's processes may hold the slots that this action needs, so those not adopted soon are killed.
    const waitsForProcesses = !isCall || this.calls === this.processes;
    if (waitsForProcesses) this.adoptionTimer ??= setTimeout(() => this.dropOrphans(), ADOPTION_MS);
    // Actions that become ready together compete by priority, not by who asked first.
    if (!queue.isPaused) {
      queue.pause();
      setImmediate(() => queue.start());
    }
    const controller = new AbortController();
    const result = new Promise<Timed>((resolve, reject) => {
      const turn = async (): Promise<void> => {
        await this.perform(order, running).then(resolve, reject);
        // Hold the slot for one more turn, so that this action's follower can be queued and compete for it.
        await nextTurn();
      };
      void queue.add(turn, { priority });
    });
    const running: Running = { identity, result, controller, claim, started: false };
    return running;
  }

  private async perform(order: Order, running: Running): Promise<Timed> {
    const { signal } = running.controller;
    if (signal.aborted || !running.claim.isWanted()) {
      this.forget(running);
      throw new Stopped();
    }
    running.started = true;
    running.claim.onStart();
    // A call keeps this thread busy, so its follower starts first. A process goes before its own.
    const isCall = "function" in order.action.work;
    if (isCall) await this.startFollower(running.claim);
    const following = isCall || onceStarted().then(() => this.startFollower(running.claim));
    const [date, began] = [Date.now(), performance.now()];
    try {
      const execution = await this.sandbox.execute(order, signal);
      const ms = performance.now() - began;
      this.rehearsals.note(order.action, ms);
      return { ...execution, date: execution.date ?? date, began, ms };
    } finally {
      await following;
    }
  }

  /** A standby only saves time, so it needs a spare core, and a failure is left for the step itself to meet. */
  private async startFollower({ follower, signal }: Claim): Promise<void> {
    const { pending, size, concurrency } = this.processes;
    if (!follower || !this.executor.allowsStandby || pending + size >= concurrency || signal.aborted) return;
    await follower()
      .then((order) => order && this.sandbox.standBy(order))
      .catch(() => undefined);
  }

  private forget(running: Running): void {
    if (this.running.get(running.identity) === running) this.running.delete(running.identity);
  }

  private dropOrphans(): void {
    this.stopAdoptionTimer();
    for (const [identity, { claim, controller }] of this.running) {
      if (!claim.signal.aborted) continue;
      controller.abort();
      this.running.delete(identity);
    }
  }

  private stopAdoptionTimer(): void {
    clearTimeout(this.adoptionTimer);
    this.adoptionTimer = undefined;
  }

  /** One listener for each build: an `EventTarget` takes quadratic time over thousands. */
  private waitersOf(signal: AbortSignal): Set<() => void> {
    const known = this.abandon.get(signal);
    if (known) return known;
    const waiters = new Set<() => void>();
    this.abandon.set(signal, waiters);
    signal.addEventListener("abort", () => {
      this.stopAdoptionTimer();
      for (const leave of waiters) leave();
    });
    return waiters;
  }
}
