// The watcher's end of a resident runner (`runtime/runner/`). It starts the process when a job needs one, and again
// after a crash. The runner exits when its standard input closes, so it cannot outlive the watcher.

import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { WrittenArray } from "../arrays.ts";
import type { Frame, Result } from "../protocol.ts";

/** A run that takes longer than this to notice its cancellation, as a GPU's kernel can, is ended with its process. */
const CANCELLING_MS = 3000;
const MAX_COMPLAINT_CHARACTERS = 4000;

/** See `JobOrder` in `runtime/runner/job.h`. */
export interface Order {
  readonly module: string;
  readonly resultFile: string;
  readonly sharpens: boolean;
  readonly writesFiles: boolean;
  readonly workspace: string;
  readonly chosenFiles: readonly string[];
  readonly replacements: readonly (readonly [named: string, instead: string])[];
  readonly args: readonly string[];
}

export interface WrittenFrame extends Pick<Frame, "step"> {
  readonly outputs: readonly { readonly name: string; readonly array: WrittenArray; readonly lines?: WrittenArray }[];
}

export interface Picture extends Pick<Result, "ms" | "stride" | "gridSizes"> {
  readonly frames: readonly WrittenFrame[];
}

export interface Ending {
  readonly printed: string;
  readonly error?: string;
}

/** It hears nothing more once its job has been cancelled. */
export interface JobListener {
  /** The runner has opened the result's file, and has its images. */
  loaded(): void;
  picture(picture: Picture): void;
  ended(ending: Ending): void;
}

type Report = { readonly job: number } & (
  | { readonly kind: "began" | "loaded" }
  | ({ readonly kind: "picture" } & Picture)
  | ({ readonly kind: "ended" } & Ending)
);

export interface Launch {
  readonly executable: string;
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
}

export class RunnerProcess {
  #child?: ChildProcess;
  #current?: { readonly number: number; readonly order: Order; readonly listener: JobListener };
  #jobs = 0;
  /** The job that the process has begun and not ended, and whether it is past loading its files. */
  #busy?: { readonly job: number; readonly isLoaded: boolean };
  #patience?: NodeJS.Timeout;

  constructor(readonly launch: Launch) {}

  /** Cancels the job before. */
  run(order: Order, listener: JobListener): void {
    this.#current = { number: ++this.#jobs, order, listener };
    this.#sendCurrent();
    this.#watchCancellation();
  }

  cancel(): void {
    this.#current = undefined;
    this.#child?.stdin?.write(encode([]));
    this.#watchCancellation();
  }

  /** Frees the images too. Resolves once the process is gone. */
  close(): Promise<void> {
    this.#current = undefined;
    const child = this.#kill();
    return new Promise((resolve) => (child ? child.once("close", resolve) : resolve()));
  }

  #kill(): ChildProcess | undefined {
    const child = this.#child;
    this.#child = undefined;
    this.#busy = undefined;
    this.#watchCancellation();
    child?.kill("SIGKILL");
    return child;
  }

  #sendCurrent(): void {
    if (!this.#current) return;
    const { number, order } = this.#current;
    const list = (words: readonly string[]): string[] => [String(words.length), ...words];
    const flags = [order.sharpens, order.writesFiles].map((flag) => String(Number(flag)));
    const lists = [order.chosenFiles, order.replacements.flat(), order.args].flatMap(list);
    this.#child ??= this.#start();
    this.#child.stdin?.write(
      encode([`${number}`, order.module, order.resultFile, ...flags, order.workspace, ...lists]),
    );
  }

  #start(): ChildProcess {
    const { executable, cwd, env } = this.launch;
    const child = spawn(executable, {
      cwd,
      env: { ...process.env, ...env },
      stdio: ["pipe", "ignore", "pipe", "pipe"],
    });
    let complaints = "";
    const complain = (text: string): void => {
      complaints = (complaints + text).slice(-MAX_COMPLAINT_CHARACTERS);
    };
    child.on("error", (error) => complain(error.message));
    // A write fails only if the process is gone, which "close" reports.
    child.stdin?.on("error", () => {});
    child.stderr?.setEncoding("utf8").on("data", complain);
    createInterface({ input: child.stdio[3] as Readable }).on("line", (line) => {
      if (child === this.#child) this.#receive(line);
    });
    child.on("close", (status, signal) => {
      const ending = signal ? `The program was ended by ${signal}.` : `The program ended with status ${status}.`;
      if (child === this.#child) this.#died(`${ending}\n${complaints}`.trim());
    });
    return child;
  }

  #receive(line: string): void {
    const report = parseReport(line);
    if (!report) return;
    this.#busy = report.kind === "ended" ? undefined : { job: report.job, isLoaded: report.kind !== "began" };
    const listener = report.job === this.#current?.number ? this.#current.listener : undefined;
    if (listener && report.kind === "ended") this.#current = undefined;
    this.#watchCancellation();
    if (report.kind === "loaded") listener?.loaded();
    else if (report.kind === "picture") listener?.picture(report);
    else if (report.kind === "ended") listener?.ended(report);
  }

  #died(error: string): void {
    const current = this.#current;
    const wasAnothersFault = this.#busy !== undefined && this.#busy.job !== current?.number;
    this.#kill();
    if (wasAnothersFault) {
      this.#sendCurrent();
    } else {
      this.#current = undefined;
      current?.listener.ended({ printed: "", error });
    }
  }

  /** Loading is never cut short, since the next job needs the same images. */
  #watchCancellation(): void {
    if (this.#busy?.isLoaded && this.#busy.job !== this.#current?.number) {
      this.#patience ??= setTimeout(() => {
        this.#kill();
        this.#sendCurrent();
      }, CANCELLING_MS);
    } else {
      clearTimeout(this.#patience);
      this.#patience = undefined;
    }
  }
}

function encode(words: readonly string[]): string {
  return [words.length, ...words, ""].join("\0");
}

/** A process that dies may leave half a line. */
function parseReport(line: string): Report | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
