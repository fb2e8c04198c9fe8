// Runs calls on the main thread, where the code is warm, until there are enough of them to pay for more threads.

import { existsSync } from "node:fs";
import type { MessagePort, Worker } from "node:worker_threads";
import type { Call, CallResult, Functions } from "../actions/action.ts";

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

/**
 * On a long text, V8 spends more time on inlining the compiler's code than that saves: a fifth of the whole. Short
 * ones leave the flag alone, since a change makes Node compile its own modules anew.
 */
const LONG_TEXT = 50_000;

export class Workers {
  private readonly idle: Worker[] = [];
  private readonly started = new Set<Worker>();
  private averageMs = 0;

  constructor(
    private readonly options: WorkerOptions,
    /** How many calls are waiting. */
    private readonly backlog: () => number,
  ) {}

  async call(call: Call, inputs: Record<string, string>): Promise<CallResult> {
    const worker = this.idle.pop() ?? (await this.hire());
    if (worker) return this.ask(worker, { call, inputs });
    const functions = await this.options.load();
    if (Object.values(inputs).some((text) => text.length > LONG_TEXT))
      (await import("node:v8")).setFlagsFromString("--no-turbo-inlining");
    const began = performance.now();
    const result = functions[call.function](call.argument as never, inputs);
    this.averageMs += (performance.now() - began - this.averageMs) / 4;
    return result;
  }

  async close(): Promise<void> {
    const workers = [...this.started];
    this.started.clear();
    this.idle.length = 0;
    await Promise.all(workers.map((worker) => worker.terminate()));
  }

  private async hire(): Promise<Worker | undefined> {
    const { script } = this.options;
    const isWorthIt = (): boolean => this.backlog() * this.averageMs >= WORTH_A_THREAD_MS * (this.started.size + 1);
    if (!script || !isWorthIt()) return undefined;
    const { Worker } = await import("node:worker_threads");
    if (!isWorthIt() || !existsSync(script)) return undefined;
    const worker = new Worker(script);
    this.started.add(worker);
    return worker;
  }

  private ask(worker: Worker, request: Request): Promise<CallResult> {
    return new Promise((resolve, reject) => {
      const stopped = (): void => reject(new Error("a worker thread stopped"));
      worker.once("error", reject).once("exit", stopped);
      worker.once("message", (result: CallResult) => {
        this.idle.push(worker.off("error", reject).off("exit", stopped));
        resolve(result);
      });
      worker.postMessage(request);
    });
  }
}

export function serveCalls(parentPort: MessagePort | null, functions: Functions): void {
  parentPort?.on("message", ({ call, inputs }: Request) => {
    parentPort?.postMessage(functions[call.function](call.argument as never, inputs));
  });
}
