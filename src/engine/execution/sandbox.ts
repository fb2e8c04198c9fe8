// Carries out one action: processes in a scratch folder that holds only their inputs, or a call on their text.

import { statfsSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../../cache/digest.ts";
import type { Blob, Entry } from "../../../cache/entry.ts";
import { removeFolder } from "../../../cache/folder.ts";
import { statOf } from "../../system/stamp.ts";
import {
  type Action,
  type Call,
  type FileInput,
  type Invocation,
  type Processes,
  STDERR,
  STDOUT,
} from "../actions/action.ts";
import type { Artifacts } from "../actions/artifacts.ts";
import { toolsOf } from "../actions/key.ts";
import type { Files } from "../files.ts";
import type { Observation } from "../observation/report.ts";
import { explainRefusals, observe, tracerSettings } from "../observation/step.ts";
import { type Method, startFailure, Tracer, type Watch } from "../observation/tracer.ts";
import type { Outlook } from "../observation/values.ts";
import { collectOutputs } from "../outputs/collect.ts";
import { onceStarted } from "../tasks/task.ts";
import { type Demand, describeStatus, type Executor, type Exit, MEMORY_VARIABLES } from "./executor.ts";
import { linksMattered } from "./links.ts";
import { readInput, Scratch } from "./scratch.ts";
import type { Workers } from "./workers.ts";

export interface Execution {
  /** Pinned, and not yet in the cache. After a failure, only what was printed. */
  readonly entry: Entry;
  /** A sentence. Empty where what was printed says it all. */
  readonly failure?: string;
  /** The failure was the executor's, so the action deserves another try. */
  readonly lost?: boolean;
  /** What its processes read. Absent for a call, and if they could not be watched. */
  readonly observation?: Observation;
  /** Why the processes could not be watched, as a warning. */
  readonly unwatched?: string;
  readonly isOffloaded?: boolean;
  /** False if an input or a tool changed meanwhile: the key may then not describe what was read. */
  readonly sound: boolean;
}

export interface Order {
  readonly action: Action;
  readonly demand: Demand;
  /** The view in which the key was made. */
  readonly files: Files;
  readonly outlook: Outlook;
}

const TRIES_WHEN_LOST = 3;

/** What a step must start over without: a method of the tracer, the links that need it, or all links to inputs. */
type Spent = Method | "watched links" | "links";

export function argvOf({ tool, args }: Invocation): string[] {
  return [...(tool?.command ?? []), ...args.map((word) => (typeof word === "string" ? word : word.command[0]))];
}

export class Sandbox {
  private readonly tracers: Readonly<Record<"here" | "nodes", Tracer>>;

  constructor(
    private readonly artifacts: Artifacts,
    private readonly executor: Executor,
    private readonly workers: Workers,
  ) {
    this.tracers = { here: new Tracer(artifacts.store, false), nodes: new Tracer(artifacts.store, true) };
  }

  async execute(order: Order, signal: AbortSignal): Promise<Execution> {
    const { work } = order.action;
    if ("function" in work) return this.call(work, order, signal);
    const spent: Spent[] = [];
    for (let losses = 0; ; ) {
      const folder = this.artifacts.store.session.temporaryPath();
      try {
        const outcome = await this.runIn(new Scratch(folder, order.action, work), work, order, spent, signal);
        if (typeof outcome === "string") spent.push(outcome);
        else if (!outcome.lost || ++losses === TRIES_WHEN_LOST) return outcome;
      } finally {
        // The next step need not wait for this. The end of the build removes what is left, and reports a failure.
        onceStarted()
          .then(() => removeFolder(folder))
          .catch(() => undefined);
      }
    }
  }

  private async call(call: Call, { action, files }: Order, signal: AbortSignal): Promise<Execution> {
    const texts: Record<string, string> = {};
    let sound = true;
    for (const [name, input] of Object.entries(action.inputs)) {
      if ("file" in input) {
        const bytes = readInput(input.file, files.readable(input.file));
        sound &&= digestOf(bytes) === files.digest(input.file);
        texts[name] = bytes.toString();
      } else {
        texts[name] = "text" in input ? input.text : await this.artifacts.text(input);
      }
    }
    const { ok, outputs } = await this.workers.call(call, texts, signal);
    const { blobs } = this.artifacts.store;
    const entry = Object.fromEntries(Object.entries(outputs).map(([name, text]) => [name, blobs.adoptText(text)]));
    return { entry, sound, failure: ok ? undefined : "" };
  }

  private async runIn(
    scratch: Scratch,
    work: Processes,
    order: Order,
    spent: readonly Spent[],
    signal: AbortSignal,
  ): Promise<Execution | Spent> {
    const { action, demand, files, outlook } = order;
    const { store } = this.artifacts;
    const isOffloaded = this.executor.offloads?.(demand) ?? false;
    const tracer = isOffloaded ? this.tracers.nodes : this.tracers.here;
    const mayLink = ({ linkable }: FileInput): boolean =>
      linkable !== undefined && !spent.includes("links") && (linkable === "always" || !spent.includes("watched links"));
    await scratch.fill(this.artifacts, files, (folder) => this.executor.needsCopy?.(demand, folder) ?? false, mayLink);
    const step = { action, scratch, outlook, cache: store.directory };
    const watch = await tracer.watch(spent, tracerSettings(step));
    const isWatched = watch !== undefined && watch.method !== "guard";
    if (!isWatched && [...scratch.linked.values()].some(({ linkable }) => linkable !== "always"))
      return "watched links";
    if (!isWatched && outlook.mounts["~"]) scratch.linkUserLibraries(outlook.mounts["~"]);

    const { exit, name } = await this.runCommands(scratch, work, demand, watch, signal);
    const lines = watch?.lines() ?? [];
    if (watch && !exit.ok && tracer.isMethodsFault(watch.method, lines, exit.failure)) return watch.method;
    if (scratch.linked.size > 0 && linksMattered(scratch.linked, scratch.work, lines)) return "links";
    const observation = isWatched ? observe(step, lines, exit.ok) : undefined;
    const unwatched = isWatched ? undefined : await tracer.warning(action.label);
    explainRefusals(step, observation, join(scratch.folder, STDERR));

    const place = { scratch: scratch.work, cwd: scratch.cwd };
    const collected = exit.ok ? collectOutputs(store, place, action.outputs) : undefined;
    let failure = exit.ok ? collected?.failure : `${name} ${startFailure(lines) ?? exit.failure}`;
    if (failure && isNearlyFull(scratch.folder)) failure += ", and the disk of the cache, where it ran, is full";
    const entry: Record<string, Blob> = { ...collected?.entry };
    for (const stream of [STDOUT, STDERR]) {
      const path = join(scratch.folder, stream);
      if (statOf(path)?.size) entry[stream] = store.blobs.adopt(path);
    }
    const readInPlace = [...toolsOf(work).flatMap((tool) => tool.files), ...scratch.readInPlace];
    const sound = scratch.copiesMatch && readInPlace.every((path) => files.unchanged(path));
    return { entry, failure, lost: !exit.ok && exit.lost, observation, unwatched, isOffloaded, sound };
  }

  /** Stops at the first that fails, and gives its name. */
  private async runCommands(
    scratch: Scratch,
    work: Processes,
    demand: Demand,
    watch: Watch | undefined,
    signal: AbortSignal,
  ): Promise<{ exit: Exit; name?: string }> {
    const [stdout, stderr] = [STDOUT, STDERR].map((name) => join(scratch.folder, name));
    const limits = this.executor.offloads?.(demand) ? [] : MEMORY_VARIABLES.filter((name) => process.env[name]);
    const basics = {
      ...Object.fromEntries(limits.map((name) => [name, process.env[name] ?? ""])),
      ...basicEnvironment(scratch, this.artifacts.store.directory),
    };
    // Here one tracer watches the launcher and all its ranks. On a cluster each rank has its own.
    const [local, ranks] = this.executor.offloads?.(demand) ? [undefined, work.ranks] : [work.ranks, undefined];
    for (const invocation of work.commands) {
      const argv = [...(watch?.prefix ?? []), ...(local?.launcher ?? []), ...argvOf(invocation)];
      const env = { ...basics, ...local?.env, ...invocation.tool?.env, ...work.env };
      const exit = await this.executor.run({ ...demand, argv, cwd: scratch.cwd, env, stdout, stderr, signal, ranks });
      if (exit.ok) continue;
      const status = Number(/^exited with status (\d+)$/.exec(exit.failure)?.[1]);
      if (local && status > 128) return { exit: { ...exit, failure: describeStatus(status) }, name: "a rank" };
      return { exit, name: invocation.tool?.name ?? "the program" };
    }
    return { exit: { ok: true } };
  }
}

function basicEnvironment({ temporary, home }: Scratch, cache: string): Record<string, string> {
  const kernels = join(cache, `gpu-kernels-${process.getuid?.()}`);
  return {
    LC_ALL: "C",
    TMPDIR: temporary,
    HOME: home,
    // ccache answers from its memory of a compile, without the look-ups that would show a new header.
    CCACHE_DISABLE: "1",
    // Drivers keep compiled kernels by their content. In dbuild's cache they outlast the step, and are in no key.
    CUDA_CACHE_PATH: join(kernels, "cuda"),
    POCL_CACHE_DIR: join(kernels, "pocl"),
    DBUILD_OPENCL_CACHE_DIR: join(kernels, "opencl"),
  };
}

/** A process that fails for this reason could not even write down why. */
function isNearlyFull(folder: string): boolean {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize < 1 << 20;
}
