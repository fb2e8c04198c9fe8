// Runs tasks on demand, each once: a task that needs another is suspended until that one has its value.

import type { Stats } from "node:fs";
import type { Digest } from "../../../cache/digest.ts";
import { type Stamp, UNTRUSTED } from "../../system/stamp.ts";
import { type Action, type ActionOutput, type Artifact, labelText } from "../actions/action.ts";
import { isUnknown } from "../actions/artifacts.ts";
import type { Caller, Rebuilder } from "../actions/rebuilder.ts";
import type { Attempt } from "../attempt.ts";
import { BuildError, describeError, LostBlob, Stopped } from "../errors.ts";
import type { Piece } from "../outputs/collect.ts";
import type { Message } from "../reporting/events.ts";
import type { Task } from "./task.ts";
import { type Trace, TraceChecker, type Traces } from "./traces.ts";

interface Finished {
  readonly value: unknown;
  /** The version of the task's trace. Absent if no trace was stored, so that the task runs again in the next build. */
  readonly version?: string;
}

export class Scheduler {
  private readonly results = new Map<string, Promise<Finished>>();
  private readonly running = new Map<string, RunningTask>();
  private readonly checker: TraceChecker;
  private readonly replayed = new Set<Trace>();

  constructor(
    readonly attempt: Attempt,
    readonly rebuilder: Rebuilder,
    private readonly traces: Traces,
    private readonly cacheDirectory: string,
  ) {
    this.checker = new TraceChecker(traces, attempt.files);
  }

  /** The goals' values, once nothing is running any more. */
  async reach<T>(goals: readonly Task<T>[]): Promise<(T | undefined)[]> {
    let reached = 0;
    const tell = (count: number): void =>
      this.attempt.journal.emit({ type: "progress", reached: count, total: goals.length });
    tell(0);
    const outcomes = await Promise.allSettled(goals.map((goal) => this.result(goal).finally(() => tell(++reached))));
    while (this.running.size > 0) await Promise.allSettled(this.results.values());
    return outcomes.map((outcome) => (outcome.status === "fulfilled" ? (outcome.value.value as T) : undefined));
  }

  result(task: Task<unknown>, waiter?: RunningTask): Promise<Finished> {
    const cycle = waiter && this.pathBetween(task.id, waiter, new Set());
    if (cycle) {
      const names = cycle.flatMap((member) => member.task.name ?? []);
      throw new BuildError(`these steps need each other in a cycle: ${[...names, names[0]].join(" -> ")}`);
    }
    let result = this.results.get(task.id);
    if (!result) {
      result = this.recall(task) ?? this.start(task);
      this.results.set(task.id, result);
    }
    // Marks a task's cache entries as used even when its trace answers it. Otherwise the runtime, whose task seldom
    // runs, would be the first thing to be evicted.
    if (waiter) this.markUsed(task.id);
    return result;
  }

  private recall(task: Task<unknown>): Promise<Finished> | undefined {
    if (this.attempt.thorough && !task.probe) return undefined;
    if (this.traces.get(task.id)?.fingerprint !== (task.fingerprint ?? "")) return undefined;
    const trace = this.checker.holding(task.id);
    if (!trace) return undefined;
    this.replay(trace);
    return Promise.resolve(trace);
  }

  private replay(trace: Trace | undefined): void {
    if (!trace || this.replayed.has(trace)) return;
    this.replayed.add(trace);
    for (const [id] of trace.needs) this.replay(this.checker.holding(id));
    for (const [path, stamp] of trace.files) this.attempt.observed.set(path, stamp);
    for (const message of trace.messages) this.attempt.journal.say(message);
  }

  private markUsed(id: string): void {
    if (this.running.has(id)) return;
    for (const key of this.checker.holding(id)?.keys ?? []) this.attempt.keys.add(key);
  }

  private async start(task: Task<unknown>): Promise<Finished> {
    this.checker.reject(task.id);
    const context = new RunningTask(task, this);
    this.running.set(task.id, context);
    try {
      // Yield once, so that `results` holds this task before its code runs and can need it again.
      await undefined;
      const value = await task.run(context);
      const trace = this.attempt.dryRun && !task.probe ? undefined : context.trace(value);
      return {
        value,
        version: trace && this.traces.save(task.id, task.selfContained ? this.traces.flattened(trace) : trace),
      };
    } catch (error) {
      throw this.fail(task, error);
    } finally {
      await Promise.allSettled(context.pending);
      this.running.delete(task.id);
    }
  }

  private fail({ label }: Task<unknown>, error: unknown): Stopped {
    const { attempt } = this;
    if (error instanceof LostBlob) {
      attempt.lostBlob = true;
      return error;
    }
    const isOwn = !(error instanceof Stopped || attempt.signal.aborted);
    attempt.failed = true;
    if (isOwn) {
      const file = error instanceof BuildError ? error.file : undefined;
      attempt.journal.say({ kind: "error", text: describeError(error, this.cacheDirectory), file, label });
    }
    if (label && !attempt.journal.has(labelText(label))) {
      const outcome = isOwn ? "failed" : "skipped";
      attempt.journal.report({ label, outcome, reasons: [], startMs: 0, ms: 0, after: [], reads: [], writes: [] });
    }
    return new Stopped();
  }

  /** The running tasks by which the task `from` waits for `to`. */
  private pathBetween(from: string, to: RunningTask, visited: Set<string>): RunningTask[] | undefined {
    const task = this.running.get(from);
    if (!task || visited.has(from)) return undefined;
    if (task === to) return [to];
    visited.add(from);
    for (const id of task.needs.keys()) {
      const rest = this.pathBetween(id, to, visited);
      if (rest) return [task, ...rest];
    }
    return undefined;
  }
}

/** A task's context, which writes down all that goes through it. */
class RunningTask implements Caller {
  readonly needs = new Map<string, string | undefined>();
  readonly pending: Promise<unknown>[] = [];
  readonly signal: AbortSignal;
  private readonly files = new Map<string, Stamp>();
  private readonly keys: Digest[] = [];
  private readonly messages: Message[] = [];
  private traceable = true;

  constructor(
    readonly task: Task<unknown>,
    private readonly scheduler: Scheduler,
  ) {
    this.signal = scheduler.attempt.signal;
  }

  need<T>(task: Task<T>): Promise<T> {
    const value = async (): Promise<T> => {
      const result = this.scheduler.result(task, this);
      this.needs.set(task.id, this.needs.get(task.id));
      const { value, version } = await result;
      this.needs.set(task.id, version);
      return value as T;
    };
    return this.track(value());
  }

  run(action: Action): Promise<ActionOutput> {
    return this.track(this.scheduler.rebuilder.rebuild(action, this));
  }

  text(artifact: Artifact): Promise<string> {
    return this.track(this.scheduler.rebuilder.artifacts.text(artifact));
  }

  stat(path: string): Stats | undefined {
    const { files, observed } = this.scheduler.attempt;
    const stamp = files.stamp(path);
    this.files.set(path, stamp);
    observed.set(path, stamp);
    return files.stat(path);
  }

  digest(path: string): Digest | undefined {
    this.stat(path);
    return this.scheduler.attempt.files.digest(path);
  }

  readable(path: string): string {
    this.stat(path);
    return this.scheduler.attempt.files.readable(path);
  }

  isUnknown(path: string): boolean {
    return this.scheduler.attempt.dryRun === true && isUnknown(this.digest(path));
  }

  foreseen(folder: string): readonly Piece[] | undefined {
    return this.scheduler.attempt.files.foreseen.get(folder);
  }

  wasBuilt(path: string): boolean {
    return this.scheduler.rebuilder.outputWriter.isUntouched(path) && this.stat(path) !== undefined;
  }

  say(message: Message): void {
    this.messages.push(message);
    this.scheduler.attempt.journal.say(message);
  }

  used(key: Digest): void {
    this.keys.push(key);
    this.scheduler.attempt.keys.add(key);
  }

  distrust(): void {
    this.traceable = false;
  }

  trace(value: unknown): Omit<Trace, "version"> | undefined {
    const needs = [...this.needs].flatMap(([id, version]) => (version ? [[id, version] as const] : []));
    if (!this.traceable || needs.length < this.needs.size || [...this.files.values()].includes(UNTRUSTED))
      return undefined;
    const { keys, messages } = this;
    return { fingerprint: this.task.fingerprint ?? "", files: [...this.files], needs, keys, messages, value };
  }

  /**
   * A rule may await this work only later, or never if something else fails first. Node must not see an unhandled
   * rejection.
   */
  private track<T>(work: Promise<T>): Promise<T> {
    this.pending.push(work.catch(() => undefined));
    return work;
  }
}
