// Carries out one action: processes in a scratch folder that holds only their inputs, or a call on their text.

import { statfsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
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
import { type Demand, describeStatus, type Executor, type Exit, type Job, MEMORY_VARIABLES } from "./executor.ts";
import { linksMattered } from "./links.ts";
import { readInput, Scratch } from "./scratch.ts";
import { Standby, shapeOf } from "./standby.ts";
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
  /** When its process began, by `Date.now()`, if that was a standby. */
  readonly date?: number;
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

/** A step whose commands have been started. */
interface Started {
  readonly scratch: Scratch;
  readonly watch: Watch | undefined;
  /** `name` is of the command that failed. */
  readonly ending: Promise<{ exit: Exit; name?: string }>;
}

type Waiting = Started & { readonly standby: Standby };

const TRIES_WHEN_LOST = 3;
/** After this long, what follows a step is under way, and its folder is removed. */
const TIDYING_MS = 12;
/** An edit needs one for its compile and one for its link. */
const MOST_STANDBYS = 2;

/** What a step must start over without: a method of the tracer, the links that need it, or all links to inputs. */
type Spent = Method | "watched links" | "links";

export function argvOf({ tool, args }: Invocation): string[] {
  return [...(tool?.command ?? []), ...args.map((word) => (typeof word === "string" ? word : word.command[0]))];
}

export class Sandbox {
  private readonly tracers: Readonly<Record<"here" | "nodes", Tracer>>;
  /** By their shape. */
  private readonly standbys = new Map<string, Waiting>();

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
      const waiting = spent.length === 0 ? this.takeStandby(order) : undefined;
      const folder = waiting?.scratch.folder ?? this.artifacts.store.session.temporaryPath();
      try {
        const outcome = await (waiting
          ? this.resume(waiting, order, signal)
          : this.runIn(new Scratch(folder, order.action, work), work, order, spent, signal));
        if (typeof outcome === "string") spent.push(outcome);
        else if (!outcome.lost || ++losses === TRIES_WHEN_LOST) return outcome;
      } finally {
        // The next step need not wait for this. The end of the build removes what is left, and reports a failure.
        sleep(TIDYING_MS, undefined, { ref: false })
          .then(() => removeFolder(folder))
          .catch(() => undefined);
      }
    }
  }

  /** Starts the order's process ahead of its inputs, where that is possible. */
  async standBy({ action, demand, outlook }: Order): Promise<void> {
    const { work } = action;
    const shape = shapeOf(action, outlook);
    const hasRoom = (): boolean => this.standbys.size < MOST_STANDBYS && !this.standbys.has(shape ?? "");
    if (!shape || "function" in work || !hasRoom()) return;
    const { store } = this.artifacts;
    const scratch = new Scratch(store.session.temporaryPath(), action, work);
    const standby = new Standby(scratch);
    await scratch.makeFolders(() => false);
    standby.placeLinks(Object.keys(action.inputs));
    const watch = await this.tracers.here.watch(
      [],
      tracerSettings({ action, scratch, outlook, cache: store.directory }),
    );
    if (!isWatching(watch) || !hasRoom()) return;
    const ending = this.runCommands(scratch, work, demand, watch, standby.signal, (pid) => {
      standby.pid = pid;
    });
    this.standbys.set(shape, { scratch, watch, ending, standby });
  }

  async dismissStandbys(): Promise<void> {
    const waiting = [...this.standbys.values()];
    this.standbys.clear();
    for (const { standby } of waiting) standby.dismiss();
    await Promise.allSettled(waiting.map(({ ending }) => ending));
  }

  private takeStandby({ action, outlook }: Order): Waiting | undefined {
    const shape = (this.standbys.size > 0 && shapeOf(action, outlook)) || "";
    const waiting = this.standbys.get(shape);
    this.standbys.delete(shape);
    // One that has ended never saw the inputs.
    return waiting?.standby.pid === undefined ? undefined : waiting;
  }

  private async resume(waiting: Waiting, order: Order, signal: AbortSignal): Promise<Execution | Spent> {
    const { standby, ending } = waiting;
    signal.addEventListener("abort", standby.kill);
    try {
      await standby.release(order.action, this.artifacts);
    } catch (error) {
      standby.kill();
      await ending;
      throw error;
    }
    const outcome = await this.conclude(waiting, order.action.work as Processes, order);
    return typeof outcome === "string" ? outcome : { ...outcome, date: standby.date };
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
    const mayLink = ({ linkable }: FileInput): boolean =>
      linkable !== undefined && !spent.includes("links") && (linkable === "always" || !spent.includes("watched links"));
    await scratch.fill(this.artifacts, files, (folder) => this.executor.needsCopy?.(demand, folder) ?? false, mayLink);
    const step = { action, scratch, outlook, cache: store.directory };
    const watch = await this.tracerFor(demand).watch(spent, tracerSettings(step));
    const isWatched = isWatching(watch);
    if (!isWatched && [...scratch.linked.values()].some(({ linkable }) => linkable !== "always"))
      return "watched links";
    if (!isWatched && outlook.mounts["~"]) scratch.linkUserLibraries(outlook.mounts["~"]);

    const ending = this.runCommands(scratch, work, demand, watch, signal);
    return this.conclude({ scratch, watch, ending }, work, order);
  }

  private async conclude(
    { scratch, watch, ending }: Started,
    work: Processes,
    order: Order,
  ): Promise<Execution | Spent> {
    const { action, demand, files, outlook } = order;
    const { store } = this.artifacts;
    const isOffloaded = this.executor.offloads?.(demand) ?? false;
    const tracer = this.tracerFor(demand);
    const step = { action, scratch, outlook, cache: store.directory };
    const isWatched = isWatching(watch);
    const { exit, name } = await ending;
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

  private tracerFor(demand: Demand): Tracer {
    return this.executor.offloads?.(demand) ? this.tracers.nodes : this.tracers.here;
  }

  /** Stops at the first that fails, and gives its name. */
  private async runCommands(
    scratch: Scratch,
    work: Processes,
    demand: Demand,
    watch: Watch | undefined,
    signal: AbortSignal,
    onProcess?: Job["onProcess"],
  ): Started["ending"] {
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
      const exit = await this.executor.run({
        ...demand,
        argv,
        cwd: scratch.cwd,
        env,
        stdout,
        stderr,
        signal,
        ranks,
        onProcess,
      });
      if (exit.ok) continue;
      const status = Number(/^exited with status (\d+)$/.exec(exit.failure)?.[1]);
      if (local && status > 128) return { exit: { ...exit, failure: describeStatus(status) }, name: "a rank" };
      return { exit, name: invocation.tool?.name ?? "the program" };
    }
    return { exit: { ok: true } };
  }
}

function isWatching(watch: Watch | undefined): boolean {
  return watch !== undefined && watch.method !== "guard";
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
