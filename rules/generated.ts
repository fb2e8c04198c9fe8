// Makes the files that a host program is built from and that other steps write. Its compiler says what it read only
// afterwards, so they are found beforehand: by their names, from the text of the sources, and in doubt by preprocessing.

import { basename, resolve } from "node:path";
import { all, type Context } from "../src/engine/task.ts";
import { headersAskedAbout, headersNamed, placesOf, textOf } from "../src/toolchain/includes.ts";
import { type Host, TARGET_NAMES, type TargetName } from "../src/workspace/model.ts";
import type { Plan } from "./plan.ts";
import { wordsAndValues } from "./staging.ts";

const HEADER_OR_LIBRARY = /\.(h|hh|hpp|hxx|inc|inl|ipp|def|a|o|so)$/;

/** `preprocess` gives the headers that the sources include as things stand, in order, and whether they exist or not. */
export async function needGenerated(
  context: Context,
  plan: Plan,
  host: Host,
  preprocess: () => Promise<string[]>,
): Promise<void> {
  const hostsBehind = lineage(plan);
  const takesHost = (path: string): boolean => hostsBehind(path).size > 0;
  const isOwn = (path: string): boolean => hostsBehind(path).has(host.name);
  const need = (path: string): Promise<void> => plan.need(context, path);
  const sources = host.sources.map((source) => plan.absolute(source));
  await all(sources.map(need));

  const { commands, runs } = plan.workspace;
  const outputs = [...commands, ...runs].flatMap((step) => step.outputs.map((path) => plan.absolute(path)));
  // A macro may name any of these.
  const likely = outputs.filter((path) => HEADER_OR_LIBRARY.test(path) && !takesHost(path));
  const { named, folders, libraries } = placesInFlags(plan, host);
  await all([...likely, ...named, ...libraries].filter((path) => !isOwn(path)).map(need));

  // Hosts that wait for each other's outputs in vain would be a cycle, so the preprocessor has to confirm those.
  const doubtful = new Set<string>();
  const seen = new Set<string>();
  const follow = async (path: string, isCertain: boolean): Promise<void> => {
    if (seen.has(path)) return;
    if (!isCertain && takesHost(path)) return void doubtful.add(path);
    seen.add(path);
    await need(path);
    if (context.isUnknown(path)) return;
    const text = textOf(context.readable(path)) ?? "";
    const names = headersNamed(text);
    if (names.includes(undefined)) for (const output of outputs) doubtful.add(output);
    // The preprocessor does not list a header that it only asked about.
    const asked = new Set(headersAskedAbout(text));
    const visit = (name: string): Promise<void>[] =>
      placesOf(name, path, folders).map((place) => follow(resolve(place), asked.has(name) && !isOwn(resolve(place))));
    await all(names.filter((name) => name !== undefined).flatMap(visit));
  };
  const forced = host.flags.filter((_, at) => /^-(include|imacros)$/.test(host.flags[at - 1]));
  const starts = [...sources, ...forced.map((path) => resolve(plan.absolute(host.folder), path))];
  await all(starts.map((path) => follow(path, true)));

  // One at a time: what comes after a header that is missing or out of date may not be included once that is made.
  for (;;) {
    const open = [...doubtful].filter((path) => !seen.has(path));
    const included = open.length > 0 ? await preprocess() : [];
    // A missing header goes by its bare name, or by that of another which it will shadow.
    const meantBy = (name: string): string[] =>
      open.filter((path) => (isOwn(path) ? path === plan.absolute(name) : basename(path) === basename(name)));
    const next = included.map(meantBy).find((paths) => paths.length > 0);
    if (next === undefined) return;
    await all(next.map((path) => follow(path, true)));
  }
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
      if (step) for (const arg of wordsAndValues(step.args)) paths.add(resolve(plan.absolute(step.workdir), arg));
    }
    return new Set([...paths].flatMap((each) => hostAt(plan, each)?.host.name ?? []));
  };
}
