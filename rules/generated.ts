// Makes the files that a host program is built from and that other steps write. Its compiler says what it read only
// afterwards, so they are found beforehand by their names, and from the text of the sources.

import { basename, resolve } from "node:path";
import { all, type Context } from "../src/engine/task.ts";
import { headersNamed, placesOf, textOf } from "../src/toolchain/includes.ts";
import { type Host, TARGET_NAMES, type TargetName } from "../src/workspace/model.ts";
import type { Plan } from "./plan.ts";

const HEADER_OR_LIBRARY = /\.(h|hh|hpp|hxx|inc|inl|ipp|def|a|o|so)$/;

export async function needGenerated(context: Context, plan: Plan, host: Host): Promise<void> {
  const { commands } = plan.workspace;
  const hostsBehind = lineage(plan);
  // A header that this host helps to make can be named only under a condition that does not hold for it.
  const need = async (path: string): Promise<void> => {
    if (!hostsBehind(path).has(host.name)) await plan.need(context, path);
  };
  const sources = host.sources.map((source) => plan.absolute(source));
  await all(sources.map((source) => plan.need(context, source)));

  // A macro may name any of these. Those that take a host are left to the text, or two hosts would wait for each other.
  const likely = commands
    .flatMap(({ outputs }) => outputs.map((path) => plan.absolute(path)))
    .filter((path) => HEADER_OR_LIBRARY.test(path) && hostsBehind(path).size === 0);
  const { named, folders, libraries } = placesInFlags(plan, host);
  await all([...likely, ...named, ...libraries].map(need));

  const seen = new Set<string>();
  const follow = async (path: string): Promise<void> => {
    if (seen.has(path)) return;
    seen.add(path);
    await need(path);
    if (hostsBehind(path).has(host.name) || context.isUnknown(path)) return;
    const names = headersNamed(textOf(context.readable(path)) ?? "").filter((name) => name !== undefined);
    await all(names.flatMap((name) => placesOf(name, path, folders)).map((place) => follow(resolve(place))));
  };
  const forced = host.flags.filter((_, at) => /^-(include|imacros)$/.test(host.flags[at - 1]));
  await all([...sources, ...forced.map((path) => resolve(plan.absolute(host.folder), path))].map(follow));
}

/** Any word of a host's flags may be a file or a folder. All are absolute. */
export function placesInFlags(plan: Plan, host: Host): Record<"named" | "folders" | "libraries", string[]> {
  const named = [...host.flags, ...host.linkFlags]
    .map((flag) => flag.replace(/^-(L|isystem|iquote|idirafter)(?=.)/, ""))
    .filter((flag) => !flag.startsWith("-"))
    .map((path) => resolve(plan.absolute(host.folder), path));
  const archives = host.linkFlags.flatMap((flag) => (flag.startsWith("-l") ? `lib${flag.slice(2)}` : []));
  return {
    named,
    folders: [...host.includeDirs.map((folder) => plan.absolute(folder)), ...named],
    libraries: named.flatMap((folder) => archives.flatMap((name) => [`${folder}/${name}.a`, `${folder}/${name}.so`])),
  };
}

export function hostAt(plan: Plan, path: string): { host: Host; target: TargetName } | undefined {
  const host = plan.workspace.hosts.find(({ name }) => name === basename(path));
  const target = host && TARGET_NAMES.find((each) => plan.hostBinary(host, each) === plan.absolute(path));
  return host && target && { host, target };
}

/** Gives the names of the hosts that go into a file, through any chain of runs and commands. */
function lineage(plan: Plan): (path: string) => ReadonlySet<string> {
  const steps = [...plan.workspace.commands, ...plan.workspace.runs];
  const writers = new Map(steps.flatMap((step) => step.outputs.map((path) => [plan.absolute(path), step] as const)));
  return (path) => {
    const paths = new Set([path]);
    for (const each of paths) {
      const step = writers.get(each);
      for (const input of step?.inputs ?? []) paths.add(plan.absolute(input));
      if (step) for (const arg of step.args) paths.add(resolve(plan.absolute(step.workdir), arg));
    }
    return new Set([...paths].flatMap((each) => hostAt(plan, each)?.host.name ?? []));
  };
}
