// Runs calls on the main thread, where the code is warm, until there are enough of them to pay for more threads.

import { existsSync } from "node:fs";
import { Script } from "node:vm";
import type { MessagePort, Worker } from "node:worker_threads";
import type { Call, CallResult, Functions } from "../actions/action.ts";
import { Stopped } from "../errors.ts";
import { tuneFor } from "./jit.ts";

export interface WorkerOptions {
  readonly load: () => Promise<Functions>;
  /** A script that calls `serveCalls`. Absent, or removed by an upgrade: no threads. */
  readonly script?: string;
}

interface Request {
  readonly call: Call;
  readonly inputs: Record<string, string>;
}

/** A thread takes about this long to start and warm up, so less work than this is not handed over. */
const WORTH_A_THREAD_MS = 500;

/** While the main thread makes a call, it hears no signal and no save. A call that takes longer starts over on a thread. */
const LONGEST_ON_MAIN_MS = 3000;

export class Workers {
  private readonly idle: Worker[] = [];
  /** By the JSON of a `Request`. */
  private readonly rehearsed = new Map<string, CallResult>();
  private started = 0;
  private averageMs = 0;

  constructor(
    private readonly options: WorkerOptions,
    /** How many calls are waiting. */
    private readonly backlog: () => number,
  ) {}

  async call(call: Call, inputs: Record<string, string>, signal: AbortSignal): Promise<CallResult> {
    const known = this.rehearsed.size > 0 && this.rehearsed.get(JSON.stringify({ call, inputs }));
    if (known) return known;
    const { script } = this.options;
    const isWorthAThread = this.backlog() * this.averageMs >= WORTH_A_THREAD_MS * (this.started + 1);
    const hasThreads = script !== undefined && existsSync(script);
    const wantsThread = this.idle.length > 0 || (hasThreads && isWorthAThread);
    const result = wantsThread ? undefined : await this.callHere({ call, inputs }, hasThreads);
    return result ?? this.ask(this.idle.pop() ?? (await this.hire(script as string)), { call, inputs }, signal);
  }

  /** Makes a call ahead of time, unless it takes longer than `ms`. Its result is kept until `close`. */
  async rehearse(call: Call, inputs: Record<string, string>, ms: number): Promise<void> {
    const functions = await this.options.load();
    const request = JSON.stringify({ call, inputs });
    const work = (): CallResult => functions[call.function](call.argument as never, inputs);
    const result = this.rehearsed.get(request) ?? within(ms, work);
    if (result) this.rehearsed.set(request, result);
  }

  /** Gives nothing if the call has run out of time. */
  private async callHere({ call, inputs }: Request, mayGiveUp: boolean): Promise<CallResult | undefined> {
    const functions = await this.options.load();
    const began = performance.now();
    tuneFor(inputs);
    const work = (): CallResult => functions[call.function](call.argument as never, inputs);
    const result = mayGiveUp ? within(LONGEST_ON_MAIN_MS, work) : work();
    this.averageMs += (performance.now() - began - this.averageMs) / 4;
    return result;
  }

  /** No call may be running. */
  async close(): Promise<void> {
    this.started = 0;
    this.rehearsed.clear();
    await Promise.all(this.idle.splice(0).map((worker) => worker.terminate()));
  }

  private async hire(script: string): Promise<Worker> {
    this.started++;
    return new (await import("node:worker_threads")).Worker(script);
  }

  private ask(worker: Worker, request: Request, signal: AbortSignal): Promise<CallResult> {
    return new Promise((resolve, reject) => {
      const stop = (): void => void worker.terminate();
      const stopped = (): void => {
        this.started--;
        reject(signal.aborted ? new Stopped() : new Error("a worker thread stopped"));
      };
      worker.once("error", reject).once("exit", stopped);
      worker.once("message", (result: CallResult) => {
        if (signal.aborted) return;
        signal.removeEventListener("abort", stop);
        this.idle.push(worker.off("error", reject).off("exit", stopped));
        resolve(result);
      });
      signal.addEventListener("abort", stop);
      if (signal.aborted) stop();
      else worker.postMessage(request);
    });
  }
}

/** Only a script can be given a time limit, and it finds its work by a global name. */
function within<T>(ms: number, work: () => T): T | undefined {
  Object.assign(globalThis, { dbuildWork: work });
  try {
    return new Script("dbuildWork()").runInThisContext({ timeout: ms, displayErrors: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
    throw error;
  } finally {
    Object.assign(globalThis, { dbuildWork: undefined });
  }
}

export function serveCalls(parentPort: MessagePort | null, functions: Functions): void {
  parentPort?.on("message", ({ call, inputs }: Request) => {
    parentPort?.postMessage(functions[call.function](call.argument as never, inputs));
  });
}
