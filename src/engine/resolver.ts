// Gets the result that belongs to a key: from a cache if it is there, or else by executing the action and storing it.

import { setTimeout as sleep } from "node:timers/promises";
import { type Digest, digestOf } from "../../cache/digest.ts";
import type { Entry } from "../../cache/entry.ts";
import type { Action, Discovered, Processes } from "./action.ts";
import { type Artifacts, isUnknown, unknownBlob } from "./artifacts.ts";
import { type Attempt, isEnding } from "./attempt.ts";
import { discoveredTask, heldStill, LIST, watchFailure } from "./discovery.ts";
import { Stopped } from "./errors.ts";
import type { Past } from "./history.ts";
import { type KeyRecord, keyOf } from "./key.ts";
import { type Assembly, assemble } from "./parts.ts";
import type { Runner, Timed } from "./runner.ts";
import { argvOf } from "./sandbox.ts";
import { shellLine } from "./shell.ts";
import type { Context, Task } from "./task.ts";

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

interface Request {
  readonly action: Action;
  readonly record: KeyRecord;
  readonly key: Digest;
  /** The key, and where its discovered files are looked for. */
  readonly identity: string;
  readonly context: Context;
  readonly past: Past | undefined;
}

/** The list of discovered files may be known even so. */
type Miss = Pick<Resolution, "discovery"> & { readonly entry?: undefined };

const LOCK_POLL_MS = 40;
/** The holder of a lock may have been suspended. */
const LOCK_PATIENCE_MS = 60_000;

export class Resolver {
  private readonly resolutions = new Map<string, Promise<Resolution>>();

  constructor(
    private readonly attempt: Attempt,
    private readonly artifacts: Artifacts,
    private readonly runner: Runner,
  ) {}

  /** Identical actions share one resolution. `first` tells the one that it was made for. */
  async resolve(
    action: Action,
    record: KeyRecord,
    context: Context,
    past?: Past,
  ): Promise<Resolution & { first: boolean }> {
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
    const { action, agreesWith } = await assemble(request.action, request.context);
    const resolution = this.attempt.dryRun
      ? { ...found, ...(await this.predict({ ...request, action }, isKnown)) }
      : await this.make({ ...request, action }, agreesWith);
    return { ...resolution, inputs: action.inputs };
  }

  private async predict(request: Request, isKnown: boolean): Promise<Resolution> {
    const { action, key } = request;
    // Calls are quick and have no effects, and what they give tells exactly which processes would run.
    const execution = isKnown && "function" in action.work ? await this.execute(request) : undefined;
    const unknown = action.outputs.map((name) => [name, unknownBlob(digestOf(key + name))]);
    return { source: "predicted", entry: execution?.entry ?? Object.fromEntries(unknown), keys: [], execution };
  }

  private async make(request: Request, agreesWith: Assembly["agreesWith"]): Promise<Resolution> {
    const unlock = request.action.exclusive ? await this.lock(request.key) : undefined;
    try {
      const meanwhile: Resolution | Miss = unlock ? await this.lookup(request) : {};
      return meanwhile.entry ? meanwhile : await this.store(request, await this.execute(request), agreesWith);
    } finally {
      unlock?.();
    }
  }

  private async lookup({ action, key, context }: Request): Promise<Resolution | Miss> {
    const { careful, dryRun } = this.attempt;
    const found = await this.artifacts.lookup(key, careful);
    if (!found) return {};
    const list = found.entry[LIST];
    const task = list && discoveredTask(list, action.work as Processes, this.attempt);
    const discovery = task && { task, found: await context.need(task) };
    const keys = discovery ? [key, digestOf(key + discovery.found.digest)] : [key];
    const hit = discovery ? await this.artifacts.lookup(keys[1], careful) : found;
    if (!hit) return { discovery };
    if (!dryRun && !hit.fetched) {
      this.artifacts.share(key, found.entry);
      if (discovery) this.artifacts.share(keys[1], hit.entry);
    }
    return { source: hit.fetched ? "remote" : "local", entry: hit.entry, keys, discovery };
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
    { action, key, context }: Request,
    execution: Timed,
    agreesWith: Assembly["agreesWith"],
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
    this.artifacts.save(key, { [LIST]: list });
    return { ...unstored, keys: [key, fullKey], discovery: { task, found } };
  }

  private async lock(key: Digest): Promise<(() => void) | undefined> {
    for (const deadline = Date.now() + LOCK_PATIENCE_MS; Date.now() < deadline; await sleep(LOCK_POLL_MS)) {
      if (isEnding(this.attempt)) throw new Stopped();
      const unlock = this.artifacts.store.session.tryLock(key);
      if (unlock) return unlock;
    }
    return undefined;
  }
}
