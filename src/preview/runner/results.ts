// Runs a view's jobs in its runner, and keeps what they gave: the latest result, and the one from before the last edit.

import { rmSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type ArrayStore, ResultFile } from "../arrays.ts";
import type { Frame, Result } from "../protocol.ts";
import type { PrivateFolder } from "./folder.ts";
import { type Exports, type Job, orderFor } from "./job.ts";
import { type Ending, type Picture, RunnerProcess } from "./process.ts";

const MAX_PRINTED_CHARACTERS = 100_000;

/** What the views of one preview share. */
export interface Shared {
  readonly folder: PrivateFolder;
  readonly arrays: ArrayStore;
  nextSerial(): number;
}

/** What led to a job. */
export interface Cause {
  /** Jobs with the same one replace each other's results without a trace. */
  readonly edit: string;
  /** All that the job depends on but its code, which differs between a draft and its successor. */
  readonly inputs: string;
}

interface Kept extends Cause {
  readonly result: Result;
  readonly file: ResultFile;
}

interface Running extends Cause {
  readonly file: ResultFile;
  readonly exports?: Exports;
  readonly began: number;
  hasPicture: boolean;
}

export class Results {
  printed = "";
  error?: string;
  /** Of the last job, if it has succeeded. */
  exports?: Exports;
  #runner?: RunnerProcess;
  #running?: Running;
  #latest?: Kept;
  #previous?: Kept;
  /** A page may still be fetching from the result that was replaced last. */
  #replaced?: Kept;
  readonly #files = new Set<ResultFile>();

  constructor(
    private readonly shared: Shared,
    private readonly changed: () => void,
  ) {}

  get latest(): Result | undefined {
    return this.#latest?.result;
  }

  get previous(): Result | undefined {
    return this.#previous?.result;
  }

  get latestCause(): Cause | undefined {
    return this.#latest;
  }

  get running(): Pick<Running, "edit" | "began" | "hasPicture"> | undefined {
    return this.#running;
  }

  get hasRunner(): boolean {
    return this.#runner !== undefined;
  }

  /** Cancels the job before. */
  start(job: Omit<Job, "resultFile">, cause: Cause): void {
    const { folder } = this.shared;
    const { subject, exports } = job;
    const launch = { executable: folder.runnerOf(subject.code), cwd: subject.workdir, env: subject.env };
    if (!isDeepStrictEqual(launch, this.#runner?.launch)) void this.closeRunner();
    this.#runner ??= new RunnerProcess(launch);

    this.#forgetJob();
    this.#dropExports();
    const file = new ResultFile(folder.newPath());
    const running = { ...cause, file, exports, began: performance.now(), hasPicture: false };
    this.#files.add(file);
    this.#running = running;
    this.#runner.run(orderFor({ ...job, resultFile: file.path }, folder), {
      loaded: () => file.unlink(),
      picture: (picture) => {
        running.hasPicture = true;
        this.#keep({ ...cause, result: this.#resultOf(picture, file, subject.draftValues !== undefined), file });
      },
      ended: (ending) => this.#end(running, ending),
    });
  }

  cancel(): void {
    if (this.#running) this.#runner?.cancel();
    this.#forgetJob();
  }

  async closeRunner(): Promise<void> {
    const runner = this.#runner;
    this.#runner = undefined;
    this.#forgetJob();
    await runner?.close();
  }

  async close(): Promise<void> {
    this.#latest = this.#previous = this.#replaced = undefined;
    this.#dropExports();
    await this.closeRunner();
  }

  #resultOf({ frames, ms, stride, gridSizes }: Picture, file: ResultFile, isDraft: boolean): Result {
    const { arrays } = this.shared;
    const stored = frames.map(
      ({ step, outputs }): Frame => ({
        step,
        outputs: outputs.map(({ name, array, lines }) => ({
          name,
          array: arrays.add(file, array),
          lines: lines && arrays.add(file, lines),
        })),
      }),
    );
    return { serial: this.shared.nextSerial(), frames: stored, ms, stride, gridSizes, isDraft };
  }

  #keep(kept: Kept): void {
    const latest = this.#latest;
    this.error = undefined;
    if (latest && latest.edit !== kept.edit) this.#previous = latest;
    this.#replaced = latest;
    this.#latest = kept;
    this.changed();
    this.#dropFiles();
  }

  #end({ exports }: Running, { printed, error }: Ending): void {
    this.printed = printed.length > MAX_PRINTED_CHARACTERS ? `[…]${printed.slice(-MAX_PRINTED_CHARACTERS)}` : printed;
    this.error = error;
    this.#running = undefined;
    this.exports = exports;
    if (error) this.#dropExports();
    this.#dropFiles();
    this.changed();
  }

  #forgetJob(): void {
    removeExports(this.#running?.exports);
    this.#running = undefined;
    this.#dropFiles();
  }

  #dropExports(): void {
    removeExports(this.exports);
    this.exports = undefined;
  }

  #dropFiles(): void {
    const used = [this.#running, this.#latest, this.#previous, this.#replaced].map((holder) => holder?.file);
    for (const file of this.#files) {
      if (used.includes(file)) continue;
      this.#files.delete(file);
      this.shared.arrays.drop(file);
    }
  }
}

/** A cancelled job may still be writing there. */
function removeExports(exports: Exports | undefined): void {
  if (exports) rmSync(exports.folder, { recursive: true, force: true, maxRetries: 3 });
}
