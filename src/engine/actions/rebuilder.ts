// Brings one action up to date: makes its key, gets its result, and delivers its outputs.

import { join } from "node:path";
import { type Digest, digestOf } from "../../../cache/digest.ts";
import type { Entry } from "../../../cache/entry.ts";
import type { Attempt } from "../attempt.ts";
import { BuildError, LostBlob, Stopped } from "../errors.ts";
import type { ExecutionQueue } from "../execution/queue.ts";
import { piecesOf } from "../outputs/collect.ts";
import { OutputWriter } from "../outputs/writer.ts";
import { ActionReporter } from "../reporting/action-reporter.ts";
import type { Message } from "../reporting/events.ts";
import { historyOf } from "../reporting/history.ts";
import type { Context } from "../tasks/task.ts";
import { type Action, type ActionOutput, type Input, labelText, type Printed, STDERR, STDOUT } from "./action.ts";
import type { Artifacts } from "./artifacts.ts";
import { type Content, keyRecord, toolsOf } from "./key.ts";
import { type Resolution, Resolver } from "./resolver.ts";

/** The task on whose behalf an action runs. */
export interface Caller extends Context {
  used(key: Digest): void;
  /** The task must run again in the next build. */
  distrust(): void;
}

/** How much is shown of each stream that an action printed. The cache keeps all of it. */
const SHOWN_BYTES = 4 << 20;

export class Rebuilder {
  private readonly resolver: Resolver;
  readonly outputWriter: OutputWriter;
  private readonly reporter: ActionReporter;

  constructor(
    private readonly attempt: Attempt,
    readonly artifacts: Artifacts,
    queue: ExecutionQueue,
    private readonly version: string,
  ) {
    this.resolver = new Resolver(attempt, artifacts, queue);
    this.outputWriter = new OutputWriter(artifacts, attempt);
    this.reporter = new ActionReporter(attempt, historyOf(artifacts.store, attempt.root));
  }

  async rebuild(action: Action, caller: Caller): Promise<ActionOutput> {
    if (this.attempt.signal.aborted) throw new Stopped();
    try {
      return await this.bringUpToDate(action, caller);
    } catch (error) {
      // Mark the failure at once: the task may first wait for its other actions, and those should not start.
      if (!(error instanceof LostBlob)) this.attempt.failed = true;
      throw error;
    }
  }

  private async bringUpToDate(action: Action, caller: Caller): Promise<ActionOutput> {
    const { label, work } = action;
    const from = labelText(label);
    const past = action.hidden ? undefined : this.reporter.pastOf(label);
    // The tools are looked at before they run, so that the sandbox can tell whether they changed meanwhile.
    const toolFiles = "commands" in work ? toolsOf(work).flatMap((tool) => tool.files) : [];
    for (const path of toolFiles) this.attempt.files.stat(path);
    const declared = keyRecord(action, (input) => contentOf(input, caller, this.attempt), this.version);
    const resolution = await this.resolver.resolve(action, declared, caller, past);
    const { entry, discovery, execution, keys } = resolution;
    if (discovery) await caller.need(discovery.task);
    for (const key of keys) caller.used(key);
    const failure = execution?.failure;
    if (keys.length === 0) this.distrust(caller, resolution);

    for (const message of await this.messages(action, entry, failure === undefined)) caller.say({ ...message, label });
    const warning = resolution.unknown?.warning;
    if (warning) caller.say({ kind: "warning", text: warning });
    // After a miss in a dry run, the list is of an earlier run that may have read other files.
    if (discovery && resolution.source !== "predicted") await action.supervisor?.review(discovery.found.uses);
    if (failure) caller.say({ kind: "error", text: `${from} failed: ${failure}`, label });
    const written = failure === undefined ? await this.deliver(action, entry, caller) : [];
    if (!action.hidden) this.reporter.report({ action, declared, resolution, past, written });
    if (failure !== undefined) throw new Stopped();
    const outputs = Object.fromEntries(Object.entries(entry).map(([name, blob]) => [name, { ...blob, from }]));
    return { outputs, discovered: discovery?.found, isSound: keys.length > 0 };
  }

  private distrust(caller: Caller, { isOutdated }: Resolution): void {
    caller.distrust();
    this.attempt.reusable = false;
    if (isOutdated) this.attempt.settled = false;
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
    const { companions = {}, deliver = {}, notFolders = {} } = action;
    const outputs = [
      ...Object.keys(companions).map((path) => ({ name: path, path, pieces: piecesOf(companions, path) })),
      ...Object.entries(deliver).map(([name, path]) => ({ name, path, pieces: piecesOf(entry, name) })),
    ];
    for (const { name, path, pieces } of outputs) {
      if (!pieces[0]) throw new BuildError("the cached result lacks this output; run `dbuild cache clear`", path);
      if (pieces[0].isFolder && notFolders[name]) throw new BuildError(notFolders[name], path);
    }
    for (const { path, pieces } of outputs) {
      if (await this.outputWriter.deliver(pieces, path)) written.push(path);
      for (const piece of pieces) this.reporter.delivered(join(path, piece.path), action.label);
      for (const file of this.outputWriter.watched(pieces, path)) caller.stat(file);
    }
    return written;
  }
}

function contentOf(input: Input, caller: Caller, { files }: Attempt): Content {
  if ("digest" in input) return input;
  if ("text" in input) return { digest: digestOf(input.text), executable: false };
  const digest = caller.digest(input.file);
  const { mode, isPrivate } = files.modeOfCopy(input.file);
  if (digest) return { digest, executable: files.isExecutable(input.file), privateMode: isPrivate ? mode : undefined };
  throw new BuildError(caller.stat(input.file) ? "this is not a file" : "there is no such file", input.file);
}

function passOn({ stdout, stderr }: Printed): Message[] {
  const messages: Message[] = [
    { kind: "stdout", text: stdout },
    { kind: "stderr", text: stderr },
  ];
  return messages.filter((message) => message.text !== "");
}
