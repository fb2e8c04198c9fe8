// An action's key is the hash of one flat record. `dbuild explain` compares the same records, so the two cannot drift.

import { type Digest, digestOf } from "../../../cache/digest.ts";
import type { Action, Input, Processes, Tool } from "./action.ts";

export type KeyRecord = Readonly<Record<string, string>>;

/** All that a process can tell about an input. */
export interface Content {
  readonly digest: Digest;
  readonly executable: boolean;
  /** Its permissions, if they keep out readers whom the umask would let in. */
  readonly privateMode?: number;
}

export function keyRecord(action: Action, contentOf: (input: Input) => Content, version: string): KeyRecord {
  const { work } = action;
  const record: Record<string, string> = { ...action.facts };
  for (const [name, input] of Object.entries(action.inputs)) {
    const { digest, executable, privateMode } = contentOf(input);
    record[`input ${name}`] = digest;
    const mode = privateMode?.toString(8) ?? (executable ? "executable" : undefined);
    if (mode && "commands" in work) record[`mode of input ${name}`] = mode;
  }
  for (const [name, part] of Object.entries(action.parts ?? {})) {
    record[`part ${name}`] = keyOf(keyRecord(part, contentOf, version));
  }
  if ("function" in work) {
    // A call runs dbuild's own code, which is its tool.
    record["tool dbuild"] = version;
    record.function = work.function;
    flatten("", work.argument, record);
    return record;
  }
  const words = work.commands.map(({ tool, args }) => (tool ? [tool, ...args] : args));
  record.command = JSON.stringify(
    words.map((line) => line.map((word) => (typeof word === "string" ? word : word.name))),
  );
  for (const tool of toolsOf(work)) {
    record[`tool ${tool.name}`] = tool.fingerprint;
    // Tools find their parts beside them: the Pythons of two environments are the same bytes, with other libraries.
    record[`the path of tool ${tool.name}`] = tool.command.join(" ");
  }
  // Earlier releases stored results without watching their processes. Those must not answer this key.
  record["the way of finding reads"] = "watching";
  for (const [name, value] of Object.entries(work.env ?? {})) record[`variable ${name}`] = value;
  if (work.ranks) record["the number of ranks"] = String(work.ranks.count);
  // The folder decides what relative paths mean, and the outputs what the entry holds.
  record["working folder"] = work.cwd ?? ".";
  record["list of outputs"] = JSON.stringify(action.outputs);
  if (action.folders) record["list of folders"] = JSON.stringify(action.folders);
  return record;
}

export function toolsOf(work: Processes): Tool[] {
  return work.commands.flatMap(({ tool, args }) => [tool, ...args]).filter((word) => typeof word === "object");
}

export function keyOf(record: KeyRecord): Digest {
  const names = Object.keys(record).sort();
  return digestOf(JSON.stringify(names.map((name) => [name, record[name]])));
}

/** Says in words how two records differ. `rename` gives a field the name that the user knows it by. */
export function differences(before: KeyRecord, after: KeyRecord, rename: (field: string) => string): string[] {
  const fields = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  return fields
    .filter((field) => before[field] !== after[field])
    .map((field) => {
      const [was, is] = [before[field], after[field]];
      if (was === undefined) return `${rename(field)} is new${isHash(is) ? "" : `: ${is}`}`;
      if (is === undefined) return `${rename(field)} is gone`;
      if (field === "command") return `the command changed: ${wordChanges(was, is)}`;
      return `${rename(field)} changed${isHash(was) || isHash(is) ? "" : ` from ${was} to ${is}`}`;
    });
}

function flatten(prefix: string, value: unknown, record: Record<string, string>): void {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    if (value !== undefined) record[`option${prefix}`] = JSON.stringify(value);
    return;
  }
  for (const [name, member] of Object.entries(value)) {
    flatten(`${prefix} ${/^[\w./-]+$/.test(name) ? name : JSON.stringify(name)}`, member, record);
  }
}

function isHash(value: string): boolean {
  return /[0-9a-f]{64}$/.test(value);
}

function wordChanges(before: string, after: string): string {
  const [was, is] = [before, after].map((text) => (JSON.parse(text) as string[][]).flat());
  const added = is.filter((word) => !was.includes(word));
  const removed = was.filter((word) => !is.includes(word));
  const parts = [added.length && `added ${added.join(" ")}`, removed.length && `removed ${removed.join(" ")}`];
  return parts.filter(Boolean).join(", ") || "its words are in another order";
}
