// A program that `dbuild run` starts writes straight into the workspace. This keeps it from destroying the user's files
// where its outputs go, and remembers what it wrote, which the next such run may replace.

import { dirname, join, relative } from "node:path";
import { makeFolder } from "../../cache/folder.ts";
import type { Store } from "../../cache/store.ts";
import type { Launch } from "../../rules/launch.ts";
import { Aside } from "../engine/outputs/aside.ts";
import { type Authorship, Ownership } from "../engine/outputs/ownership.ts";
import { OutputRecord } from "../engine/outputs/record.ts";
import { RequestedFiles } from "../engine/outputs/requested.ts";
import { hasEntry, type Stamp, stampFrom } from "../system/stamp.ts";
import { membersOf } from "../system/walk.ts";
import { warn } from "./reporter.ts";

/** Call it before the program starts. Gives the function to call once the program has ended. */
export function prepareOutputs(store: Store, root: string, { outputs, folders = [] }: Launch): () => void {
  if (outputs.length === 0) return () => undefined;
  const requested = new RequestedFiles(store);
  const authors: readonly Authorship[] = [new OutputRecord(root, store.index), requested];
  const either: Authorship = {
    wrote: (...file) => authors.some((author) => author.wrote(...file)),
    latest: (path) => authors.find((author) => author.latest(path)),
  };
  const aside = new Aside(root, (path, text) => warn(`${relative("", path)}: ${text}`));
  const ownership = new Ownership(either, aside, (path) => store.hasher.both(path).digest);
  for (const path of outputs) ownership.rescue(path);
  for (const path of [...outputs.map(dirname), ...folders]) makeFolder(path);

  const before = stampsIn(outputs);
  return () => {
    for (const [path, stamp] of stampsIn(outputs)) if (before.get(path) !== stamp) requested.claim(path);
  };
}

function stampsIn(outputs: readonly string[]): Map<string, Stamp> {
  const stampsAt = (output: string): [string, Stamp][] =>
    membersOf(output, "list links").map(({ path, stats }) => [join(output, path), stampFrom(stats)]);
  return new Map(outputs.filter(hasEntry).flatMap(stampsAt));
}
