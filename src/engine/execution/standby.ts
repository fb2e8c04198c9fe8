// A standby is a step's process, started before its inputs are made. Loading a compiler or a linker under the tracer takes
// over 10 ms, and this moves them beside the step before. Each input is at first a hard link to one empty file. The tracer
// holds the process when it opens such a link, until the real file has taken its place.

import { linkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Action } from "../actions/action.ts";
import type { Artifacts } from "../actions/artifacts.ts";
import type { Outlook } from "../observation/values.ts";
import type { Scratch } from "./scratch.ts";

/** As in runtime/tracer/standby.h. */
const AWAITED = ".awaited";
const WAKE_UP = "SIGURG";

/** The same for two steps that differ only in what their inputs hold. */
export function shapeOf({ work, inputs, outputs, folders }: Action, { root, mounts }: Outlook): string | undefined {
  const areArtifacts = Object.values(inputs).every((input) => "digest" in input);
  const isOneProcess = "commands" in work && work.commands.length === 1 && !work.ranks;
  return areArtifacts && isOneProcess
    ? JSON.stringify([work, Object.keys(inputs), outputs, folders, root, mounts])
    : undefined;
}

export class Standby {
  /** What the process reads counts from here, by `Date.now()`. */
  readonly date = Date.now();
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  /** The tracer's, while it runs. */
  pid: number | undefined;
  private links: readonly string[] = [];

  constructor(readonly scratch: Scratch) {}

  placeLinks(names: readonly string[]): void {
    const awaited = join(this.scratch.folder, AWAITED);
    writeFileSync(awaited, "");
    this.links = names.map((name) => join(this.scratch.work, name));
    for (const path of this.links) linkSync(awaited, path);
  }

  /** Puts the real inputs in place, and lets the process go on. */
  async release({ inputs }: Action, artifacts: Artifacts): Promise<void> {
    const partial = join(this.scratch.folder, ".input");
    for (const [name, input] of Object.entries(inputs)) {
      if ("digest" in input) await artifacts.copy(input, partial);
      renameSync(partial, join(this.scratch.work, name));
    }
    this.wake();
  }

  readonly kill = (): void => this.controller.abort();

  /** Has the process fail for want of its inputs. A kill would leave its children for `init`, which a container may lack. */
  dismiss(): void {
    for (const path of this.links) rmSync(path, { force: true });
    this.wake();
  }

  private wake(): void {
    if (this.pid !== undefined) process.kill(this.pid, WAKE_UP);
  }
}
