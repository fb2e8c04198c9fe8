// Brings one action up to date: makes its key, gets its result, delivers its outputs, and reports what happened.

import { relative } from "node:path";
import { type Digest, digestOf } from "../../cache/digest.ts";
import type { Entry } from "../../cache/entry.ts";
import type { Notes } from "../../cache/store.ts";
import { type Action, type ActionOutput, type Input, labelText, type Printed, STDERR, STDOUT } from "./action.ts";
import { type Artifacts, isUnknown } from "./artifacts.ts";
import type { Attempt } from "./attempt.ts";
import { discoveredPaths } from "./discovery.ts";
import { BuildError, LostBlob, Stopped } from "./errors.ts";
import type { ActionReport, Message } from "./events.ts";
import { historyOf, type Past } from "./history.ts";
import { type Content, DISCOVERED, differences, type KeyRecord, keyRecord, toolsOf } from "./key.ts";
import { Courier } from "./outputs.ts";
import { type Resolution, Resolver } from "./resolver.ts";
import type { Runner } from "./runner.ts";
import type { Context } from "./task.ts";

/** The task on whose behalf an action runs. */
export interface Caller extends Context {
  used(key: Digest): void;
  /** The task must run again in the next build. */
  distrust(): void;
}

/** Of each stream that an action printed. The cache keeps all of it. */
const SHOWN_BYTES = 4 << 20;

export class Rebuilder {
  private readonly resolver: Resolver;
  readonly courier: Courier;
  private readonly history: Notes<Past>;
  /** The action that delivered each path. */
  private readonly writers = new Map<string, string>();

  constructor(
    private readonly attempt: Attempt,
    readonly artifacts: Artifacts,
    runner: Runner,
    private readonly version: string,
  ) {
    this.resolver = new Resolver(attempt, artifacts, runner);
    this.courier = new Courier(artifacts, attempt);
    this.history = historyOf(artifacts.store, attempt.root);
  }

  async rebuild(action: Action, caller: Caller): Promise<ActionOutput> {
    if (this.attempt.signal.aborted) throw new Stopped();
    try {
      return await this.bringUpToDate(action, caller);
    } catch (error) {
      // Its task may wait for other actions before it fails, and those should not start.
      if (!(error instanceof LostBlob)) this.attempt.failed = true;
      throw error;
    }
  }

  private async bringUpToDate(action: Action, caller: Caller): Promise<ActionOutput> {
    const { label, work } = action;
    const from = labelText(label);
    const past = action.hidden ? undefined : this.history.get(from);
    if ("commands" in work)
      for (const path of toolsOf(work).flatMap((tool) => tool.files)) this.attempt.files.stat(path);
    const declared = keyRecord(action, (input) => contentOf(input, caller, this.attempt), this.version);
    const resolution = await this.resolver.resolve(action, declared, caller, past);
    const { entry, discovery, execution, keys } = resolution;
    if (discovery) await caller.need(discovery.task);
    for (const key of keys) caller.used(key);
    const failure = execution?.failure;
    if (keys.length === 0 && failure === undefined) this.distrust(caller);

    for (const message of await this.messages(action, entry, failure === undefined)) caller.say({ ...message, label });
    if (failure) caller.say({ kind: "error", text: `${from} failed: ${failure}`, label });
    const written = failure === undefined ? await this.deliver(action, entry, caller) : [];
    if (!action.hidden) this.report(action, declared, resolution, past, written);
    if (failure !== undefined) throw new Stopped();
    const outputs = Object.fromEntries(Object.entries(entry).map(([name, blob]) => [name, { ...blob, from }]));
    return { outputs, discovered: discovery?.found, isSound: keys.length > 0 };
  }

  private distrust(caller: Caller): void {
    caller.distrust();
    this.attempt.settled = false;
  }

  private async messages(action: Action, entry: Entry, ok: boolean): Promise<readonly Message[]> {
    const read = async (name: string): Promise<string> => {
      if (!entry[name]) return "";
      const left = entry[name].size - SHOWN_BYTES;
      return (await this.artifacts.text(entry[name], SHOWN_BYTES)) + (left > 0 ? `\n[${left} more bytes]\n` : "");
    };
    return (action.describe ?? passOn)({ ok, stdout: await read(STDOUT), stderr: await read(STDERR) });
  }

  /** Gives the paths that had to be written. */
  private async deliver(action: Action, entry: Entry, caller: Caller): Promise<string[]> {
    const written: string[] = [];
    const own = Object.entries(action.deliver ?? {}).map(([name, path]) => [path, entry[name]] as const);
    for (const [path, blob] of [...Object.entries(action.companions ?? {}), ...own]) {
      if (!blob) throw new BuildError("the cached result lacks this output; run `dbuild cache clear`", path);
      if (await this.courier.deliver(blob, path)) written.push(path);
      this.writers.set(path, labelText(action.label));
      caller.stat(path);
    }
    return written;
  }

  private report(
    action: Action,
    declared: KeyRecord,
    resolution: Shared,
    past: Past | undefined,
    written: string[],
  ): void {
    const { journal, dryRun, root } = this.attempt;
    const { label, work } = action;
    const { discovery, keys } = resolution;
    const execution = resolution.first && !dryRun ? resolution.execution : undefined;
    const record = { ...declared, ...discovery?.found.record };
    const key = keys.at(-1);
    // A real build may take the runtime from the trace of another workspace, so it need have no past here.
    const isShared = dryRun === true && label.stage === "runtime";
    const outcome = outcomeOf(resolution, key !== undefined && (key === past?.key || isShared) && written.length === 0);
    const reasons = outcome === "fresh" ? [] : this.reasons(action, record, resolution, past, written);

    const inputs = Object.values(resolution.inputs ?? action.inputs);
    const found = discovery && root && "commands" in work ? discoveredPaths(discovery.found, work) : [];
    const reads = [
      ...inputs.flatMap((input) => ("file" in input ? input.file : [])),
      ...(action.after ?? []),
      ...found.filter((path) => path.startsWith(`${root}/`)),
    ];
    const makers = [
      ...inputs.map((input) => "from" in input && input.from),
      ...reads.map((path) => this.writers.get(path)),
    ];
    const wouldAct = dryRun && outcome !== "fresh" && outcome !== "failed";
    journal.report({
      label,
      outcome: wouldAct ? "skipped" : outcome,
      would: wouldAct ? (outcome === "ran" ? "run" : "restore") : undefined,
      reasons,
      startMs: execution ? journal.elapsed(execution.began) : 0,
      ms: execution?.ms ?? 0,
      after: [...new Set(makers.filter((maker) => typeof maker === "string"))],
      reads,
      writes: [...Object.values(action.deliver ?? {}), ...Object.keys(action.companions ?? {})],
    });
    if (dryRun || outcome === "fresh") return;
    const success = outcome === "failed" ? {} : { key, record, ms: execution?.ms ?? past?.ms };
    const parts = action.parts && Object.values(action.parts).map((part) => labelText(part.label));
    const last = { build: journal.date, outcome, reasons };
    this.history.set(labelText(label), { ...past, label, parts, ...success, last });
  }

  private reasons(
    action: Action,
    record: KeyRecord,
    resolution: Resolution,
    past: Past | undefined,
    written: string[],
  ): string[] {
    if (!past?.record) return ["it had not been built here before"];
    const shown = (path: string): string => relative(this.attempt.root ?? "", path);
    // Which files a failed or skipped action would have read is not known, nor the mode of a file that was not made.
    const isOpen = (field: string): boolean =>
      (!resolution.discovery && field.startsWith(DISCOVERED)) ||
      (field.startsWith("mode of ") && isUnknown(record[field.slice("mode of ".length)] as Digest)) ||
      (this.attempt.dryRun === true && action.facts?.[field] === "");
    const known = (fields: KeyRecord): KeyRecord =>
      Object.fromEntries(Object.entries(fields).filter(([field]) => !isOpen(field)));
    const changes = differences(known(past.record), known(record), (field) => {
      const [, kind, name] = /^((?:mode of )?input) (.*)/s.exec(field) ?? [];
      const input = name === undefined ? undefined : action.inputs[name];
      return input && "file" in input ? `${kind} ${shown(input.file)}` : field;
    });
    if (changes.length > 0) return changes;
    if (resolution.source === "executed" || resolution.source === "predicted")
      return ["its result was not in the cache"];
    return written.map((path) => `output ${shown(path)} was missing or altered`);
  }
}

type Shared = Resolution & { readonly first: boolean };

function outcomeOf({ source, first, execution }: Shared, isAsBefore: boolean): ActionReport["outcome"] {
  if (execution?.failure !== undefined) return "failed";
  if (first && (source === "executed" || source === "predicted")) return "ran";
  if (source === "remote") return "fetched";
  return isAsBefore ? "fresh" : "restored";
}

function contentOf(input: Input, caller: Caller, { files }: Attempt): Content {
  if ("digest" in input) return input;
  if ("text" in input) return { digest: digestOf(input.text), executable: false };
  const digest = caller.digest(input.file);
  if (digest) return { digest, executable: files.isExecutable(input.file) };
  throw new BuildError(caller.stat(input.file) ? "this is not a file" : "there is no such file", input.file);
}

function passOn({ stdout, stderr }: Printed): Message[] {
  const messages: Message[] = [
    { kind: "stdout", text: stdout },
    { kind: "stderr", text: stderr },
  ];
  return messages.filter((message) => message.text !== "");
}
