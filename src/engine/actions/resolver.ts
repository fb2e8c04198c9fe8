// Gets the result that belongs to a key: from a cache if it is there, or else by executing the action and storing it.

import { setTimeout as sleep } from "node:timers/promises";
import { type Digest, digestOf } from "../../../cache/digest.ts";
import type { Blob, Entry } from "../../../cache/entry.ts";
import { type Attempt, isEnding } from "../attempt.ts";
import { Stopped } from "../errors.ts";
import type { Runner, Timed } from "../execution/runner.ts";
import { argvOf } from "../execution/sandbox.ts";
import { shellLine } from "../execution/shell.ts";
import type { Past } from "../reporting/history.ts";
import type { Context, Task } from "../tasks/task.ts";
import type { Action, Discovered, Processes } from "./action.ts";
import { type Artifacts, type Hit, isUnknown, unknownBlob } from "./artifacts.ts";
import { discoveredTask, entryOfLists, heldStill, listsIn, watchFailure } from "./discovery.ts";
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
  /** After a miss, the action's inputs with the outputs of its parts. */
  readonly inputs?: Action["inputs"];
}

/** Identical actions share one resolution. `first` tells the one that it was made for. */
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

/** Lists of discovered files may be known even so. `discovery` is of the latest. */
type Miss = Pick<Resolution, "discovery"> & { readonly entry?: undefined; readonly lists?: readonly Blob[] };

/** A request that missed, with the outputs of its parts among its inputs. */
type Assembled = Request & Assembly & Pick<Miss, "lists">;

const LOCK_POLL_MS = 40;
/** The holder may have been suspended. It takes many locks at once, so the time counts from the last that it gave up. */
const LOCK_PATIENCE_MS = 60_000;

export class Resolver {
  private readonly resolutions = new Map<string, Promise<Resolution>>();
  private lastHandover = 0;

  constructor(
    private readonly attempt: Attempt,
    private readonly artifacts: Artifacts,
    private readonly runner: Runner,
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
    // Calls are quick and have no effects, and what they give tells exactly which processes would run.
    const execution = isKnown && "function" in action.work ? await this.execute(request) : undefined;
    const unknown = action.outputs.map((name) => [name, unknownBlob(digestOf(key + name))]);
    return { source: "predicted", entry: execution?.entry ?? Object.fromEntries(unknown), keys: [], execution };
  }

  private async make(request: Assembled): Promise<Resolution> {
    const unlock = request.action.exclusive ? await this.lock(request.key) : undefined;
    try {
      const meanwhile: Resolution | Miss = unlock ? await this.lookup(request) : {};
      return meanwhile.entry ? meanwhile : await this.store(request, await this.execute(request));
    } finally {
      unlock?.();
    }
  }

  private async lookup(request: Request): Promise<Resolution | Miss> {
    const { key } = request;
    const found = await this.artifacts.lookup(key, this.attempt.careful);
    if (!found) return {};
    const lists = listsIn(found.entry);
    if (lists.length === 0) return this.accept(found, [key]);
    const known = await this.lookupByLists(request, lists);
    if (known.entry || found.fetched) return known;
    // The remote cache may have learnt other lists since this one got its own.
    const offered = listsIn(await this.artifacts.lookupRemote(key, this.attempt.careful));
    const others = offered.filter(({ digest }) => !lists.some((list) => list.digest === digest));
    const remote = await this.lookupByLists(request, others);
    return remote.entry ? remote : { ...known, lists: [...others, ...lists] };
  }

  private async lookupByLists({ action, key, context }: Request, lists: readonly Blob[]): Promise<Resolution | Miss> {
    const { artifacts, attempt } = this;
    let latest: Resolution["discovery"];
    for (const list of lists) {
      const task = discoveredTask(list, action.work as Processes, attempt);
      const discovery = { task, found: await context.need(task) };
      latest ??= discovery;
      const fullKey = digestOf(key + discovery.found.digest);
      const hit = await artifacts.lookup(fullKey, attempt.careful);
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
    const demand = { label, resources: action.resources ?? {}, expectedMs: past?.ms };
    emit?.({ type: "queued", label });
    return this.runner.execute(
      identity,
      { action, demand, files: attempt.files },
      past?.chainMs ?? action.chainMs ?? 0,
      {
        signal: attempt.signal,
        isWanted: () => !isEnding(attempt),
        onStart: () => emit?.({ type: "started", label, commands }),
      },
    );
  }

  private async store(
    { action, key, context, agreesWith, lists = [] }: Assembled,
    execution: Timed,
  ): Promise<Resolution> {
    const { entry, discovered, failure, date } = execution;
    const work = action.work as Processes;
    const unstored = { source: "executed", entry, keys: [], execution } as const;
    if (discovered && failure !== undefined) watchFailure(discovered, work, date, this.attempt);
    if (failure !== undefined || !execution.sound) return unstored;
    if (!discovered) {
      this.artifacts.save(key, entry);
      return { ...unstored, keys: [key] };
    }
    const names = [...new Set([...discovered.read, ...discovered.sought])].sort();
    const list = this.artifacts.store.blobs.adoptText(JSON.stringify(names));
    const task = discoveredTask(list, work, this.attempt);
    const found = await context.need(task);
    if (!heldStill(found, discovered.read, work, date, this.attempt) || !agreesWith(found))
      return { ...unstored, discovery: { task, found } };
    const fullKey = digestOf(key + found.digest);
    this.artifacts.save(fullKey, entry);
    const { store } = this.artifacts;
    const earlier = [...listsIn(store.get(key)), ...lists].filter((blob) => store.blobs.pin(blob));
    this.artifacts.save(key, entryOfLists([list, ...earlier]));
    return { ...unstored, keys: [key, fullKey], discovery: { task, found } };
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
