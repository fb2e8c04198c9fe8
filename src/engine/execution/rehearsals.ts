// While a watcher waits for a save to finish, it makes the calls that the saved file led to last time. Calls are pure, so
// the build may take a result if it makes just the same call on just the same text.

import { readFileSync } from "node:fs";
import { statOf } from "../../system/stamp.ts";
import type { Action, Call } from "../actions/action.ts";
import type { Workers } from "./workers.ts";

/** Nothing else is heard during a rehearsal, so only quick calls on short texts get one. */
const LONGEST_MS = 80;
const MOST_BYTES = 1 << 16;

export class Rehearsals {
  /** By file, and then by function: the call, and the name of its input. */
  private readonly calls = new Map<string, Map<string, readonly [Call, string]>>();

  constructor(private readonly workers: Workers) {}

  /** `ms` is how long the action has just taken. */
  note({ work, inputs, rehearsed }: Action, ms: number): void {
    const [[name, input] = []] = Object.entries(inputs);
    if (!rehearsed || !("function" in work) || !name || !input || !("file" in input)) return;
    const calls = this.calls.get(input.file) ?? new Map();
    if (ms < LONGEST_MS) this.calls.set(input.file, calls.set(work.function, [work, name]));
    else calls.delete(work.function);
  }

  async rehearse(file: string): Promise<void> {
    const stats = statOf(file);
    const calls = this.calls.get(file);
    if (!calls || !stats?.isFile() || stats.size === 0 || stats.size > MOST_BYTES) return;
    const text = readFileSync(file).toString();
    for (const [call, name] of calls.values()) await this.workers.rehearse(call, { [name]: text }, LONGEST_MS);
  }
}
