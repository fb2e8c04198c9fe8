// Loads the workspace that a folder belongs to. Every build begins here, so this code is synchronous and uses no
// library that is slow to load.

import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { findRootManifest, membersOf, placesAbove } from "./discover.ts";
import { MANIFEST_NAME, type Manifest } from "./manifest.ts";
import {
  type Loaded,
  type LoadOptions,
  type Outcome,
  type Problem,
  type Program,
  type Selection,
  TARGET_NAMES,
  type TargetName,
  type Workspace,
} from "./model.ts";
import { applyLayers, BUILT_IN_PROFILES, DEFAULT_PROFILE, DEFAULTS_BY_TARGET } from "./options.ts";
import { nameOfSource, SOURCE_EXTENSION } from "./programs.ts";
import { DEFAULT_TARGETS, type Request, scopeOf } from "./scope.ts";
import { suggestion } from "./shapes.ts";
import { type Expanded, Steps } from "./steps.ts";
import { Tree } from "./tree.ts";

export function loadWorkspace(cwd: string, options: LoadOptions = {}): Loaded {
  const here = resolve(cwd);
  const places = placesAbove(here);
  const top = findRootManifest(here);
  const loaded = load(top?.root ?? here, top, places, options);
  if (!loaded.ok || top === undefined || existsSync(places[0])) return loaded;

  // A manifest in a folder above counts only if it lists a program here or below, or if there are none to find here. So
  // a stray `~/dbuild.toml` does not capture other projects.
  const { root, programs } = loaded.value;
  if (programs.some(({ source }) => resolve(root, source).startsWith(`${here}/`))) return loaded;
  const loose = load(here, undefined, places, options);
  const reads = { ...loaded.reads, folders: [...loaded.reads.folders, ...loose.reads.folders] };
  return { ...(loose.ok && loose.value.programs.length > 0 ? loose : loaded), reads };
}

function load(root: string, top: Manifest | undefined, places: readonly string[], options: LoadOptions): Loaded {
  const tree = new Tree(root);
  for (const place of places) tree.hasFile(place);
  const manifests = top ? [top, ...membersOf(top, tree)] : [];

  const { targets = [], profile = DEFAULT_PROFILE } = options;
  const broken = manifests.flatMap((manifest) => manifest.problems());
  const problems = broken.length > 0 ? broken : checkRequest(targets, profile, manifests);
  if (problems.length > 0) return { ok: false, problems, reads: tree.reads };

  const buildDir = profile === DEFAULT_PROFILE ? "build" : `build/${profile}`;
  const request = {
    profile,
    buildDir,
    targets: targets.length > 0 ? ([...new Set(targets)] as TargetName[]) : undefined,
  };
  const steps = top ? fromManifests(manifests, tree, request, options) : fromSources(tree, request);
  if (!steps.ok) return { ...steps, reads: tree.reads };
  const value: Workspace = {
    root,
    manifests: manifests.map((manifest) => join(manifest.folder, MANIFEST_NAME)),
    buildDir,
    ...steps.value,
  };
  return { ok: true, value, reads: tree.reads };
}

/** The programs below a folder, whatever manifests there are. */
export function loadLoosePrograms(folder: string): Outcome<readonly Program[]> {
  const steps = fromSources(new Tree(folder), { profile: DEFAULT_PROFILE, buildDir: "build" });
  return steps.ok ? { ok: true, value: steps.value.programs } : steps;
}

function checkRequest(targets: readonly string[], profile: string, manifests: readonly Manifest[]): Problem[] {
  const known: readonly string[] = TARGET_NAMES;
  const problems = targets
    .filter((target) => !known.includes(target))
    .map((target) => ({ message: `unknown target "${target}"${suggestion(target, known)}` }));
  if (known.includes(profile)) problems.push({ message: `"${profile}" is a target, so it cannot name a profile` });
  else if (!Object.hasOwn(BUILT_IN_PROFILES, profile)) {
    const declaring = manifests.flatMap(({ data }) => [data, ...Object.values(data.program ?? {})]);
    const profiles = [BUILT_IN_PROFILES, ...declaring.map((table) => table.profile ?? {})].flatMap(Object.keys);
    const message = `unknown profile "${profile}"${suggestion(profile, [...new Set(profiles)])}`;
    if (!profiles.includes(profile)) problems.push({ message });
  }
  return problems;
}

function fromManifests(
  manifests: readonly Manifest[],
  tree: Tree,
  request: Request,
  { isGenerated }: LoadOptions,
): Outcome<Expanded> {
  const top = scopeOf(manifests[0], request);
  const scopes = [top, ...manifests.slice(1).map((member) => scopeOf(member, request, top))];
  const value = new Steps(scopes, tree, (path) => isGenerated?.(tree.root, path) ?? false).expand();
  const problems = manifests.flatMap((manifest) => manifest.problems());
  return problems.length > 0 ? { ok: false, problems } : { ok: true, value };
}

function fromSources(tree: Tree, { profile, targets = DEFAULT_TARGETS }: Request): Outcome<Selection> {
  const options = applyLayers(DEFAULTS_BY_TARGET, [BUILT_IN_PROFILES[profile]]);
  const programs = new Map<string, Program>();
  const problems: Problem[] = [];
  const isSource = (path: string): boolean => SOURCE_EXTENSION.test(path) && !/(^|\/)\./.test(path);
  for (const source of tree.filesBelow(".", isSource)) {
    const name = nameOfSource(source);
    const twin = programs.get(name);
    if (twin === undefined) {
      programs.set(name, { name, group: name, source, workdir: dirname(source), targets, options, resources: {} });
    } else {
      const advice = `rename one, or name them in a ${MANIFEST_NAME}`;
      problems.push({ message: `${twin.source} and ${source} would both be the program "${name}"; ${advice}` });
    }
  }
  if (problems.length > 0) return { ok: false, problems };
  return { ok: true, value: { programs: [...programs.values()], runs: [], commands: [], hosts: [], tests: [] } };
}
