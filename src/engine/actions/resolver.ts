// Gets the result that belongs to a key: from a cache if it is there, or else by executing the action and storing it.

import { setTimeout as sleep } from "node:timers/promises";
import { type Digest, digestOf } from "../../../cache/digest.ts";
import type { Blob, Entry } from "../../../cache/entry.ts";
import { type Attempt, isEnding } from "../attempt.ts";
import { Stopped } from "../errors.ts";
import type { ExecutionQueue, Timed } from "../execution/queue.ts";
import { argvOf, type Order } from "../execution/sandbox.ts";
import { shellLine } from "../execution/shell.ts";
import { type Access, merged } from "../observation/access.ts";
import { inconsistencyOf } from "../observation/consistency.ts";
import { rerunWarning } from "../observation/tracer.ts";
import type { Past } from "../reporting/history.ts";
import type { Context, Task } from "../tasks/task.ts";
import type { Action, Discovered } from "./action.ts";
import { type Artifacts, type Hit, isUnknown, unknownBlob } from "./artifacts.ts";
import { accessesIn, discoveredTask, entryOfLists, listsIn, outlookOf, usesOf } from "./discovery.ts";
import { type KeyRecord, keyOf } from "./key.ts";
import { type Assembly, assemble } from "./parts.ts";

export interface Resolution {
  /** `predicted` is a miss in a dry run. */
  readonly source: "local" | "remote" | "executed" | "predicted";
  readonly entry: Entry;
  /** The keys of its entries, of which the last holds the outputs. None if it was not stored. */
  readonly keys: readonly Digest[];
  readonly discovery?: { readonly task: Task<Discovered>; readonly found: Discovered };
  readonly execution?: Timed;
  /** Set if its reads are unknown, so that it is not stored however often it runs. `warning` says why. */
  readonly unknown?: { readonly warning?: string };
  /** A file changed while it ran, so that even a failure may be out of date. */
  readonly isOutdated?: boolean;
  /** After a miss, the action's inputs with the outputs of its parts. */
  readonly inputs?: Action["inputs"];
}

/** Identical actions share one resolution. `first` is true for the action that caused it, which alone counts as run. */
export type SharedResolution = Resolution & { readonly first: boolean };

interface Request {
  readonly action: Action;
  readonly record: KeyRecord;
  readonly key: Digest;
  /** The key, and where its discovered files are looked for. */
  readonly identity: string;
  readonly context: Context;
  readonly past: Past | undefined;
}

/** No result was found. The cache may still have lists of what the action read; `discovery` is of the latest. */
type Miss = Pick<Resolution, "discovery"> & { readonly entry?: undefined; readonly lists?: readonly Blob[] };

/** A request that missed, with the outputs of its parts among its inputs. */
type Assembled = Request & Assembly & Pick<Miss, "lists">;

const LOCK_POLL_MS = 40;
/**
 * Stop waiting for another build's lock once that build makes no progress, since it may have been suspended. A build
 * holds many locks, so releasing any of them counts as progress.
 */
const LOCK_PATIENCE_MS = 60_000;

export class Resolver {
  private readonly resolutions = new Map<string, Promise<Resolution>>();
  private lastHandover = 0;

  constructor(
    private readonly attempt: Attempt,
    private readonly artifacts: Artifacts,
    private readonly queue: ExecutionQueue,
  ) {}

  async resolve(action: Action, record: KeyRecord, context: Context, past?: Past): Promise<SharedResolution> {
    const key = keyOf(record);
    const identity = key + JSON.stringify("commands" in action.work ? (action.work.mounts ?? {}) : {});
    const earlier = this.resolutions.get(identity);
    const resolution = earlier ?? this.obtain({ action, key, identity, record, context, past });
    this.resolutions.set(identity, resolution);
    return { ...(await resolution), first: !earlier };
  }

  private async obtain(request: Request): Promise<Resolution> {
    const isKnown = !Object.values(request.record).some((value) => isUnknown(value as Digest));
    const found: Resolution | Miss = isKnown || !this.attempt.dryRun ? await this.lookup(request) : {};
    if (found.entry) return found;
    const assembled = { ...request, ...(await assemble(request.action, request.context)), lists: found.lists };
    const resolution = this.attempt.dryRun
      ? { discovery: found.discovery, ...(await this.predict(assembled, isKnown)) }
      : await this.make(assembled);
    return { ...resolution, inputs: assembled.action.inputs };
  }

  private async predict(request: Request, isKnown: boolean): Promise<Resolution> {
    const { action, key } = request;
    // A dry run does make calls: they are quick and pure, and their outputs tell exactly which processes would run.
    const execution = isKnown && "function" in action.work ? await this.execute(request) : undefined;
    const unknown = action.outputs.map((name) => [name, unknownBlob(digestOf(key + name))]);
    return { source: "predicted", entry: execution?.entry ?? Object.fromEntries(unknown), keys: [], execution };
  }

  private async make(request: Assembled): Promise<Resolution> {
    const unlock = request.action.exclusive ? await this.lock(request.key) : undefined;
    try {
      const meanwhile: Resolution | Miss = unlock ? await this.lookup(request) : {};
      if (meanwhile.entry) return meanwhile;
      for (;;) {
        const execution = await this.execute(request);
        const accesses = accessesOf(request, execution);
        const waited = await this.waitFor(request.action, accesses);
        const resolution = await this.store(request, execution, accesses);
        // It read a file before the step that writes it was done, and that file is now in place.
        if (!(waited && resolution.isOutdated)) return resolution;
      }
    } finally {
      unlock?.();
    }
  }

  private async lookup(request: Request): Promise<Resolution | Miss> {
    const { key } = request;
    const found = await this.artifacts.lookup(key, this.attempt.pinsHits);
    if (!found) return {};
    const lists = listsIn(found.entry);
    if (lists.length === 0) return this.accept(found, [key]);
    const known = await this.lookupByLists(request, lists);
    if (known.entry || found.fetched) return known;
    // No local list matches, but the installation or another machine may have one that does.
    const offered = listsIn((await this.artifacts.lookupElsewhere(key, this.attempt.pinsHits))?.entry);
    const others = offered.filter(({ digest }) => !lists.some((list) => list.digest === digest));
    const remote = await this.lookupByLists(request, others);
    return remote.entry ? remote : { ...known, lists: [...others, ...lists] };
  }

  private async lookupByLists({ action, key, context }: Request, lists: readonly Blob[]): Promise<Resolution | Miss> {
    const { artifacts, attempt } = this;
    let latest: Resolution["discovery"];
    for (const list of lists) {
      if (action.supervisor?.waitFor) await this.waitFor(action, await accessesIn(list, context));
      const task = discoveredTask(list, action, attempt);
      const discovery = { task, found: await context.need(task) };
      latest ??= discovery;
      const fullKey = digestOf(key + discovery.found.digest);
      const hit = await artifacts.lookup(fullKey, attempt.pinsHits);
      if (!hit) continue;
      const before = listsIn(artifacts.store.get(key));
      const entry = entryOfLists([list, ...before]);
      if (before[0]?.digest !== list.digest) artifacts.store.put(key, entry);
      if (!attempt.dryRun && !hit.fetched) artifacts.share(key, entry);
      return { ...this.accept(hit, [key, fullKey]), discovery };
    }
    return { discovery: latest, lists };
  }

  private accept({ entry, fetched }: Hit, keys: readonly Digest[]): Resolution {
    if (!this.attempt.dryRun && !fetched) this.artifacts.share(keys[keys.length - 1], entry);
    return { source: fetched ? "remote" : "local", entry, keys };
  }

  private execute({ action, identity, past }: Request): Promise<Timed> {
    const { attempt } = this;
    const { label, work } = action;
    const emit = action.hidden || attempt.dryRun ? undefined : attempt.journal.emit;
    const commands = "commands" in work ? work.commands.map((invocation) => shellLine(argvOf(invocation))) : [];
    const follower = attempt.dryRun ? undefined : action.followedBy;
    emit?.({ type: "queued", label });
    return this.queue.execute(identity, this.orderOf(action, past), past?.chainMs ?? action.chainMs ?? 0, {
      signal: attempt.signal,
      isWanted: () => !isEnding(attempt),
      onStart: () => emit?.({ type: "started", label, commands }),
      follower: follower && (() => follower().then((next) => next && this.orderOf(next))),
    });
  }

  private orderOf(action: Action, past?: Past): Order {
    const { attempt } = this;
    const demand = { label: action.label, resources: action.resources ?? {}, expectedMs: past?.ms };
    return { action, demand, files: attempt.files, outlook: outlookOf(action, attempt) };
  }

  private async waitFor(action: Action, accesses: readonly Access[]): Promise<boolean> {
    return (await action.supervisor?.waitFor?.(usesOf(accesses, outlookOf(action, this.attempt)))) ?? false;
  }

  private async store(request: Assembled, execution: Timed, accesses: readonly Access[]): Promise<Resolution> {
    const { action, key, context, lists = [] } = request;
    const { entry, observation, unwatched, failure, sound } = execution;
    const executed = { source: "executed", entry, keys: [], execution, isOutdated: !sound } as const;
    if (unwatched) return { ...executed, unknown: { warning: unwatched } };
    if (!observation) {
      if (failure !== undefined || !sound) return executed;
      this.artifacts.save(key, entry);
      return { ...executed, keys: [key] };
    }
    // After a failure too: it may be mended in any file that the action looked at, so a watcher must know of them.
    const list = this.artifacts.store.blobs.adoptText(JSON.stringify(accesses));
    const task = discoveredTask(list, action, this.attempt);
    const found = await context.need(task);
    const unstored = { ...executed, discovery: { task, found } };
    const outlook = outlookOf(action, this.attempt);
    const inconsistency = inconsistencyOf({ ...execution, observation }, found.record, outlook, this.attempt.files);
    const reason = observation.unknown ?? inconsistency?.lasting;
    if (reason) return { ...unstored, unknown: { warning: rerunWarning(action.label, reason) } };
    if (inconsistency || !request.agreesWith(found)) return { ...unstored, isOutdated: true };
    if (!request.partsAreSound) return { ...unstored, unknown: {} };
    if (failure !== undefined || !sound) return unstored;

    const fullKey = digestOf(key + found.digest);
    this.artifacts.save(fullKey, entry);
    const { store } = this.artifacts;
    const earlier = [...listsIn(store.get(key)), ...lists].filter((blob) => store.blobs.pin(blob));
    this.artifacts.save(key, entryOfLists([list, ...earlier]));
    return { ...unstored, keys: [key, fullKey] };
  }

  private async lock(key: Digest): Promise<(() => void) | undefined> {
    const began = performance.now();
    do {
      if (isEnding(this.attempt)) throw new Stopped();
      const unlock = this.artifacts.store.session.tryLock(key);
      if (unlock) {
        this.lastHandover = performance.now();
        return unlock;
      }
      await sleep(LOCK_POLL_MS);
    } while (performance.now() - Math.max(began, this.lastHandover) < LOCK_PATIENCE_MS);
    return undefined;
  }
}

function accessesOf({ action, inherited }: Assembled, { observation }: Timed): Access[] {
  const own = observation?.sightings.map(({ access }) => access) ?? [];
  // Files that were looked for in the scratch folder and not found are in no key. Only a supervisor needs them, to spot
  // an input that was not declared.
  return merged([...own, ...inherited].filter(([kind]) => action.supervisor || !kind.startsWith("missed")));
}
