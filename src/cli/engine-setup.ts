// What every command that builds sets up and takes down: the cache, the engine, and the handling of Ctrl-C.

import { availableParallelism } from "node:os";
import { cacheDirectory, DEFAULT_SIZE_LIMIT, parseSize } from "../../cache/location.ts";
import type { HttpCache } from "../../cache/remote/remote-cache.ts";
import { remoteSettings } from "../../cache/remote/settings.ts";
import { Store } from "../../cache/store.ts";
import type { Settings } from "../../rules/plan.ts";
import { Engine, type EngineOptions } from "../engine/engine.ts";
import { BuildError } from "../engine/errors.ts";
import { type Executor, localExecutor } from "../engine/execution/executor.ts";
import { bundle, PRECOMPILED_FOLDER, RUNTIME_FOLDER, workerScript } from "../installation.ts";
import { readEnvironment } from "../toolchain/environment.ts";
import { Probe, UNOBSERVED } from "../toolchain/probe.ts";
import { codeDigest } from "../version.ts";
import { warn } from "./reporter.ts";

/** A wrong command line or setting. */
export class UsageError extends BuildError {}

export interface EngineFlags {
  readonly jobs?: number;
  readonly executor?: "local" | "slurm";
  readonly cpu?: string;
  readonly gpuArch?: readonly string[];
}

export interface EngineSetup {
  readonly engine: Engine;
  readonly options: EngineOptions;
  /** Aborts on Ctrl-C and its like. */
  readonly signal: AbortSignal;
}

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

export function settingsOf({ cpu, gpuArch, executor }: EngineFlags): Settings {
  return {
    environment: readEnvironment(),
    cwd: process.cwd(),
    portable: executor === "slurm" || Boolean(process.env.DBUILD_REMOTE_CACHE),
    cpu,
    gpuArchitectures: gpuArch,
  };
}

function openStore(): Promise<Store> {
  return Store.open(cacheDirectory(process.env), { warn });
}

/** For commands that need the cache and no engine. */
export async function withStore<T>(use: (store: Store) => T): Promise<T> {
  const store = await openStore();
  try {
    return use(store);
  } finally {
    store.close();
  }
}

export function sizeLimit(text = process.env.DBUILD_CACHE_SIZE): number {
  const limit = text ? parseSize(text) : DEFAULT_SIZE_LIMIT;
  if (limit === undefined) throw new UsageError(`the cache's size limit must be like 500M or 10G, not "${text}"`);
  return limit;
}

async function openRemote(): Promise<HttpCache | undefined> {
  const settings = remoteSettings(process.env);
  if (settings === undefined) return undefined;
  if ("problem" in settings) throw new UsageError(settings.problem);
  return new (await import("../../cache/remote/remote-cache.ts")).HttpCache(settings, warn);
}

async function executorFor({ executor }: EngineFlags): Promise<Executor> {
  const { MAKEFLAGS } = process.env;
  const jobserver = MAKEFLAGS
    ? (await import("../engine/execution/jobserver.ts")).Jobserver.join(MAKEFLAGS)
    : undefined;
  const local: Executor = jobserver
    ? { run: (job) => jobserver.withSlot(() => localExecutor.run(job)) }
    : localExecutor;
  if (executor !== "slurm") return local;
  if (new Probe(readEnvironment(), UNOBSERVED).which("srun") === undefined) {
    throw new UsageError("--executor slurm needs Slurm's srun on the PATH; run dbuild on the cluster's login node");
  }
  const { SlurmExecutor } = await import("../engine/execution/slurm.ts");
  return new SlurmExecutor(local, { env: process.env, installed: [RUNTIME_FOLDER], warn });
}

/** Gives the body's exit status. After a signal, it cleans up and then dies of that signal, as shells expect. */
export async function withEngine(flags: EngineFlags, body: (setup: EngineSetup) => Promise<number>): Promise<number> {
  const remote = await openRemote();
  const options: EngineOptions = {
    sizeLimit: sizeLimit(),
    executor: await executorFor(flags),
    remote,
    precompiled: PRECOMPILED_FOLDER,
    store: await openStore(),
    jobs: flags.jobs ?? availableParallelism(),
    functions: {
      load: async () => (await import("../../rules/functions.ts")).FUNCTIONS,
      script: bundle && workerScript(bundle.codeDigest),
    },
    version: codeDigest(),
    home: readEnvironment().home,
  };
  const engine = new Engine(options);
  const controller = new AbortController();
  const interrupt = (signal: NodeJS.Signals): void => controller.abort(signal);
  // Transfers must not hold up the end.
  controller.signal.addEventListener("abort", () => remote?.close());
  for (const signal of ENDING_SIGNALS) process.on(signal, interrupt);
  try {
    return await body({ engine, options, signal: controller.signal });
  } finally {
    await engine.close();
    remote?.close();
    for (const signal of ENDING_SIGNALS) process.off(signal, interrupt);
    if (controller.signal.aborted) process.kill(process.pid, controller.signal.reason);
  }
}
