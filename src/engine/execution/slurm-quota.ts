// Sites limit how many jobs a user may have submitted at once. Jobs that Slurm refuses for that reason wait here in
// line. Only the first of them asks again, so that hundreds of waiting steps do not flood the controller.

import PQueue from "p-queue";
import type { Exit } from "./executor.ts";

/** Slurm has no room for another job now. `personal` limits count only the user's own jobs. */
export interface Full {
  readonly limit: string;
  readonly personal: boolean;
}

export interface QuotaOptions {
  readonly warn: (message: string) => void;
  /** Whether the user has any job whose end would make room. */
  readonly hasJobs: () => Promise<boolean>;
}

/** A refusal comes quickly, so a job that is still there after this long lets the next in line try. */
const ACCEPTED_AFTER_MS = 500;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 30_000;
/** Slurm counts a job for a moment after it has ended, so one refusal of a user without jobs proves nothing. */
const MOST_REFUSALS_WITHOUT_JOBS = 4;

export class Quota {
  private readonly line = new PQueue({ concurrency: 1 });
  private submitted = 0;
  private refusalsWithoutJobs = 0;
  private warned = false;
  private onJobEnd: (() => void) | undefined;

  constructor(private readonly options: QuotaOptions) {}

  /** Calls `submit` until Slurm takes the job, and gives how that ended. */
  async run(submit: () => Promise<Exit | Full>, signal: AbortSignal): Promise<Exit> {
    let latest = this.line.pending === 0 ? this.count(submit) : undefined;
    const takeTurn = async (): Promise<void> => {
      for (let waitMs = FIRST_WAIT_MS; !signal.aborted; ) {
        latest = this.count(submit);
        const answer = await within(ACCEPTED_AFTER_MS, latest, signal);
        if (!answer || "ok" in answer || (await this.isHopeless(answer))) return;
        const jobEnded = await within(waitMs, this.nextJobEnd(), signal);
        waitMs = jobEnded ? FIRST_WAIT_MS : Math.min(2 * waitMs, LONGEST_WAIT_MS);
      }
    };
    for (;;) {
      const answer = await latest;
      if (signal.aborted) return { ok: false, failure: "was cancelled" };
      if (answer && "ok" in answer) return answer;
      if (answer && this.refusalsWithoutJobs >= MOST_REFUSALS_WITHOUT_JOBS) {
        const advice = "check slurm.account and slurm.partition";
        return { ok: false, failure: `was refused by Slurm: ${answer.limit} allows you no job here; ${advice}` };
      }
      if (answer && !answer.personal) this.warnOnce(answer.limit);
      await this.line.add(takeTurn, { signal }).catch((error) => {
        if (!signal.aborted) throw error;
      });
    }
  }

  private async count(submit: () => Promise<Exit | Full>): Promise<Exit | Full> {
    this.submitted++;
    const answer = await submit().finally(() => this.submitted--);
    if ("ok" in answer) {
      this.refusalsWithoutJobs = 0;
      this.onJobEnd?.();
    }
    return answer;
  }

  private nextJobEnd(): Promise<true> {
    return new Promise((resolve) => {
      this.onJobEnd = () => resolve(true);
    });
  }

  /** Sites bar an account or a partition with a limit of zero, and no wait would get past that. */
  private async isHopeless({ limit, personal }: Full): Promise<boolean> {
    if (this.submitted > 0) return false;
    if (personal && !(await this.options.hasJobs())) return ++this.refusalsWithoutJobs >= MOST_REFUSALS_WITHOUT_JOBS;
    this.refusalsWithoutJobs = 0;
    this.warnOnce(limit);
    return false;
  }

  private warnOnce(limit: string): void {
    if (!this.warned) this.options.warn(`Slurm takes no more jobs for now (${limit}); waiting for others to end`);
    this.warned = true;
  }
}

/** Gives the promise's value, or nothing if the time passes or the signal aborts first. */
function within<T>(ms: number, promise: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const finish = (value?: T): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
      resolve(value);
    };
    const giveUp = (): void => finish();
    const timer = setTimeout(giveUp, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", giveUp);
    promise.then(finish, reject);
  });
}
