// Carries out one action: processes in a scratch folder that holds only their inputs, or a call on their text.

import * as fs from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { type Digest, digestOf } from "../../../cache/digest.ts";
import type { Blob, Entry } from "../../../cache/entry.ts";
import { makeFolder, removeFolder } from "../../../cache/folder.ts";
import { causeOf } from "../../system/cause.ts";
import { statOf } from "../../system/stamp.ts";
import {
  type Action,
  type Call,
  type Discovery,
  type Input,
  type Invocation,
  type Processes,
  STDERR,
  STDOUT,
} from "../actions/action.ts";
import type { Artifacts } from "../actions/artifacts.ts";
import { toolsOf } from "../actions/key.ts";
import { BuildError } from "../errors.ts";
import type { Files } from "../files.ts";
import { collectOutputs } from "../outputs/collect.ts";
import type { Demand, Executor } from "./executor.ts";
import type { Workers } from "./workers.ts";

export interface Execution {
  /** Pinned, and not yet in the cache. After a failure, only what was printed. */
  readonly entry: Entry;
  /** A sentence. Empty where what was printed says it all. */
  readonly failure?: string;
  /** The failure was the executor's, so the action deserves another try. */
  readonly lost?: boolean;
  readonly discovered?: Discovery;
  /** False if an input or a tool changed meanwhile: the key may then not describe what was read. */
  readonly sound: boolean;
}

export interface Order {
  readonly action: Action;
  readonly demand: Demand;
  /** The view in which the key was made. */
  readonly files: Files;
}

/** Larger inputs do not pass through memory. */
const BUFFERED_BYTES = 32 << 20;
const TRIES_WHEN_LOST = 3;

export function argvOf({ tool, args }: Invocation): string[] {
  return [...(tool?.command ?? []), ...args.map((word) => (typeof word === "string" ? word : word.command[0]))];
}

export class Sandbox {
  constructor(
    private readonly artifacts: Artifacts,
    private readonly executor: Executor,
    private readonly workers: Workers,
  ) {}

  async execute(order: Order, signal: AbortSignal): Promise<Execution> {
    const { work } = order.action;
    if ("function" in work) return this.call(work, order);
    for (let tries = 1; ; tries++) {
      const folder = this.artifacts.store.session.temporaryPath();
      try {
        const execution = await this.runIn(folder, work, order, signal);
        if (!execution.lost || tries === TRIES_WHEN_LOST) return execution;
      } finally {
        removeFolder(folder);
      }
    }
  }

  private async call(call: Call, { action, files }: Order): Promise<Execution> {
    const texts: Record<string, string> = {};
    let sound = true;
    for (const [name, input] of Object.entries(action.inputs)) {
      if ("file" in input) {
        const bytes = reading(input.file, () => fs.readFileSync(files.readable(input.file)));
        sound &&= digestOf(bytes) === files.digest(input.file);
        texts[name] = bytes.toString();
      } else {
        texts[name] = "text" in input ? input.text : await this.artifacts.text(input);
      }
    }
    const { ok, outputs } = await this.workers.call(call, texts);
    const { blobs } = this.artifacts.store;
    const entry = Object.fromEntries(Object.entries(outputs).map(([name, text]) => [name, blobs.adoptText(text)]));
    return { entry, sound, failure: ok ? undefined : "" };
  }

  private async runIn(folder: string, work: Processes, order: Order, signal: AbortSignal): Promise<Execution> {
    const { action, demand, files } = order;
    const [scratch, TMPDIR, stdout, stderr] = ["work", "tmp", STDOUT, STDERR].map((name) => join(folder, name));
    const cwd = join(scratch, work.cwd ?? "");
    const placed = [...Object.keys(action.inputs), ...action.outputs].filter((name) => !isAbsolute(name));
    const folders = (action.folders ?? []).map((name) => join(scratch, name));
    for (const path of new Set([TMPDIR, cwd, ...folders, ...placed.map((name) => dirname(join(scratch, name)))])) {
      makeFolder(path);
    }
    for (const [name, target] of Object.entries(work.mounts ?? {})) {
      if (!this.executor.needsCopy?.(demand, target)) fs.symlinkSync(target, join(scratch, name));
      else await copyFolder(target, join(scratch, name));
    }

    let sound = true;
    const readInPlace = toolsOf(work).flatMap((tool) => tool.files);
    for (const [name, input] of Object.entries(action.inputs)) {
      const copied = isAbsolute(name) ? undefined : await this.place(input, join(scratch, name), files);
      if ("file" in input && copied) sound &&= copied === files.digest(input.file);
      else if ("file" in input) readInPlace.push(input.file);
    }

    let failure: string | undefined;
    let lost: boolean | undefined;
    for (const invocation of work.commands) {
      const env = { LC_ALL: "C", TMPDIR, ...invocation.tool?.env, ...work.env };
      const exit = await this.executor.run({ ...demand, argv: argvOf(invocation), cwd, env, stdout, stderr, signal });
      if (exit.ok) continue;
      failure = `${invocation.tool?.name ?? "the program"} ${exit.failure}`;
      lost = exit.lost;
      break;
    }
    const discovered = work.discover?.(scratch);
    const collected = failure ? undefined : collectOutputs(this.artifacts.store, { scratch, cwd }, action.outputs);
    failure ??= collected?.failure;
    if (failure && isNearlyFull(folder)) failure += ", and the disk of the cache, where it ran, is full";

    const { blobs } = this.artifacts.store;
    const entry: Record<string, Blob> = { ...collected?.entry };
    for (const name of [STDOUT, STDERR])
      if (statOf(join(folder, name))?.size) entry[name] = blobs.adopt(join(folder, name));
    return { entry, failure, lost, discovered, sound: sound && readInPlace.every((path) => files.unchanged(path)) };
  }

  /** Gives the digest of what was really copied from a small file. For a large one, its stamp has to vouch. */
  private async place(input: Input, path: string, files: Files): Promise<Digest | undefined> {
    if ("text" in input) fs.writeFileSync(path, input.text);
    else if ("digest" in input) await this.artifacts.copy(input, path);
    else if ((files.stat(input.file)?.size ?? 0) <= BUFFERED_BYTES) {
      const bytes = reading(input.file, () => fs.readFileSync(input.file));
      fs.writeFileSync(path, bytes, { mode: files.isExecutable(input.file) ? 0o777 : 0o666 });
      return digestOf(bytes);
    } else if (input.linkable) fs.symlinkSync(input.file, path);
    else await copyLarge(input.file, path, files.isExecutable(input.file));
    return undefined;
  }
}

/** Unlike `fs.cp`, this leaves the folders writable, so that a copy of a read-only installation can be removed. */
async function copyFolder(from: string, to: string): Promise<void> {
  makeFolder(to);
  for (const name of fs.readdirSync(from)) {
    const stats = statOf(join(from, name));
    if (stats?.isDirectory()) await copyFolder(join(from, name), join(to, name));
    else if (stats) await fs.promises.copyFile(join(from, name), join(to, name));
  }
}

async function copyLarge(file: string, path: string, executable: boolean): Promise<void> {
  try {
    await fs.promises.copyFile(file, path, fs.constants.COPYFILE_FICLONE);
  } catch (error) {
    throw new BuildError(`cannot copy the file into the cache, where its step runs: ${causeOf(error)}`, file);
  }
  fs.chmodSync(path, executable ? 0o755 : 0o644);
}

/** A process that fails for this reason could not even write down why. */
function isNearlyFull(folder: string): boolean {
  const { bavail, bsize } = fs.statfsSync(folder);
  return bavail * bsize < 1 << 20;
}

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new BuildError(`cannot read the file: ${causeOf(error)}`, path);
  }
}
