// Where processes run. The local executor is here; others wrap it.

import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import { causeOf } from "../../system/cause.ts";
import type { Label, Ranks, Resources } from "../actions/action.ts";

/** These tell a run how much memory it may use, where no control group does. No result depends on them. */
export const MEMORY_VARIABLES = [
  "DBUILD_MEMORY",
  "DBUILD_DEVICE_MEMORY",
  "SLURM_MEM_PER_NODE",
  "SLURM_MEM_PER_CPU",
  "SLURM_CPUS_ON_NODE",
];

/** What is known of an action before it starts. */
export interface Demand {
  readonly label: Label;
  readonly resources: Resources;
  /** How long it took last time. */
  readonly expectedMs?: number;
}

export interface Job extends Demand {
  readonly argv: readonly string[];
  /** Inside the cache's folder. */
  readonly cwd: string;
  /** The whole environment. */
  readonly env: Readonly<Record<string, string>>;
  /** Files to append to. */
  readonly stdout: string;
  readonly stderr: string;
  readonly signal: AbortSignal;
  /** Only for a job that is offloaded. The executor then starts `argv` once for each rank. */
  readonly ranks?: Ranks;
  /** Only where the executor `allowsStandby`. It is told the process's id, and `undefined` once that has ended. */
  readonly onProcess?: (pid: number | undefined) => void;
}

/**
 * `failure` completes a sentence about the process, such as "exited with status 1". One that was `lost` ended through
 * no fault of its own, as when a cluster's node goes down.
 */
export type Exit = { readonly ok: true } | { readonly ok: false; readonly failure: string; readonly lost?: boolean };

export interface Executor {
  /** Settles only when the process and its children are gone, also after an abort. */
  run(job: Job): Promise<Exit>;
  /** Whether the action goes to another machine, and so takes none of the `-j` places. */
  offloads?(demand: Demand): boolean;
  /** Whether that machine may lack the mounted folder, so that the scratch folder needs a copy and not a link. */
  needsCopy?(demand: Demand, folder: string): boolean;
  /** Whether a job starts at once on this machine, and holds nothing that others need while it waits. */
  readonly allowsStandby?: boolean;
}

export const localExecutor: Executor = { run: (job) => runProcess(job), allowsStandby: true };

/** Runs the job in a process group of its own, so that `stopWith` reaches a compiler's children too. */
export function runProcess(job: Job, stopWith: NodeJS.Signals = "SIGKILL"): Promise<Exit> {
  if (job.signal.aborted) return Promise.resolve({ ok: false, failure: "was cancelled" });
  return new Promise((resolve) => {
    const streams = [job.stdout, job.stderr].map((path) => openSync(path, "a"));
    try {
      const { cwd, env } = job;
      const child = spawn(job.argv[0], job.argv.slice(1), { cwd, env, stdio: ["ignore", ...streams], detached: true });
      const stop = (): void => signalGroup(child.pid, stopWith);
      const finish = (exit: Exit): void => {
        job.onProcess?.(undefined);
        job.signal.removeEventListener("abort", stop);
        // What it left in the background could still write to the outputs.
        signalGroup(child.pid, "SIGKILL");
        resolve(exit);
      };
      job.onProcess?.(child.pid);
      job.signal.addEventListener("abort", stop);
      child.on("error", (error) => finish({ ok: false, failure: `could not start: ${causeOf(error)}` }));
      child.on("exit", (status, signal) => {
        const failure = signal ? `was killed by ${signal}` : `exited with status ${status}`;
        finish(status === 0 ? { ok: true } : { ok: false, failure });
      });
    } catch (error) {
      resolve({ ok: false, failure: `could not start: ${causeOf(error)}` });
    } finally {
      for (const stream of streams) closeSync(stream);
    }
  });
}

/** A shell or a launcher passes on the signal that killed its command as a status above 128. */
export function describeStatus(status: number): string {
  const signal = Object.entries(constants.signals).find(([, number]) => number === status - 128)?.[0];
  return signal ? `was killed by ${signal}` : `exited with status ${status}`;
}

function signalGroup(leader: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (leader) process.kill(-leader, signal);
  } catch {
    // The group is empty.
  }
}
