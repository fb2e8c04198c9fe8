// Connects a step in its scratch folder to the tracer: what the tracer must protect, and what its report means.

import { appendFileSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { statOf } from "../../system/stamp.ts";
import { membersOf } from "../../system/walk.ts";
import type { Action } from "../actions/action.ts";
import type { Scratch } from "../execution/scratch.ts";
import { isWithin } from "./access.ts";
import { type Line, type Observation, observationOf } from "./report.ts";
import type { TracerSettings } from "./tracer.ts";
import { type Outlook, orNothing } from "./values.ts";

export interface Step {
  readonly action: Action;
  readonly scratch: Scratch;
  readonly outlook: Outlook;
  readonly cache: string;
}

const MOST_REFUSALS_SHOWN = 5;

export function tracerSettings({ action, scratch, outlook, cache }: Step): TracerSettings {
  const { "~": userHome = "", ...mounts } = outlook.mounts;
  const inputs = Object.values(action.inputs).flatMap((input) => ("file" in input ? input.file : []));
  const guarded = [outlook.root ?? [], Object.values(mounts), inputs].flat();
  // An input may be a link, and neither the link nor its target may change.
  const readOnly = guarded.flatMap((path) => [
    realPath(path),
    join(realPath(dirname(path)), relative(dirname(path), path)),
  ]);
  return {
    privateFolder: scratch.folder,
    home: scratch.home,
    userHome: userHome && realPath(userHome),
    cache: realPath(cache),
    readOnly: [...new Set(readOnly)],
    mounts: [...Object.keys(mounts), ...scratch.linked.keys()].map((name) => [join(scratch.work, name), name]),
  };
}

/** Call it before the outputs are taken out of the scratch folder. */
export function observe(step: Step, lines: readonly Line[], succeeded: boolean): Observation {
  const { action, scratch, outlook, cache } = step;
  const outputs = succeeded ? action.outputs.map((name) => join(scratch.work, name)) : [];
  const observation = observationOf([...lines, ...outputs.flatMap((path) => linkedOutputs(path, scratch))], {
    ...outlook,
    scratch: scratch.work,
    cache: realPath(cache),
    isDeclared: (name) => Object.hasOwn(action.inputs, name),
  });
  const count = (wanted: string): number => lines.filter(({ tag }) => tag === wanted).length;
  const isWhole = count("ended") > 0 && count("ended") === count("began");
  const wasSeenWritten = (path: string): boolean =>
    observation.changed.has(path) || (path !== scratch.work && wasSeenWritten(dirname(path)));
  const isForeign = (path: string): boolean =>
    statOf(path)?.isFile() === true && !wasSeenWritten(path) && !observation.changed.has(realPath(path));
  if (succeeded && !isWhole) return { ...observation, unknown: "the tracer's report on it is incomplete" };
  const foreign = outputs.find(
    (path) => isForeign(path) && !Object.hasOwn(action.inputs, relative(scratch.work, path)),
  );
  if (!foreign) return observation;
  return { ...observation, unknown: `a process that it did not start wrote ${relative(scratch.cwd, foreign)}` };
}

/** An output that links to a file outside is stored with that file's content, so the step depends on the file. */
function linkedOutputs(output: string, scratch: Scratch): Line[] {
  const members = orNothing(() => membersOf(output, "follow links")) ?? [];
  return members.flatMap(({ path, stats }) => {
    const real = realPath(join(output, path));
    if (isWithin(real, scratch.folder)) return [];
    const target = orNothing(() => readlinkSync(join(output, path))) ?? "";
    const name = isAbsolute(target) && !isWithin(target, scratch.folder) ? target : real;
    if (stats.isFile()) return { tag: "read", name, real, found: String(stats.size) };
    const entries = members.filter((member) => member.path !== "." && dirname(member.path) === path);
    const found = entries.map((member) => `/${relative(path, member.path)}`).join("");
    return [
      { tag: "enter", name, real, found: "folder" },
      { tag: "list", name: real, real, found },
    ];
  });
}

/** Explains the step's "Read-only file system". It joins what the step printed, so a cached result shows it too. */
export function explainRefusals(
  { outlook: { root } }: Step,
  observation: Observation | undefined,
  stderr: string,
): void {
  for (const path of observation?.refused.slice(0, MOST_REFUSALS_SHOWN) ?? []) {
    const shown = root !== undefined && isWithin(path, root) ? relative(root, path) || "the workspace" : path;
    const advice = "a step writes only its `outputs`, by relative paths, and in $TMPDIR and $HOME";
    appendFileSync(stderr, `dbuild: the step was kept from changing ${shown}; ${advice}\n`);
  }
}

function realPath(path: string): string {
  return orNothing(() => realpathSync.native(path)) ?? path;
}
