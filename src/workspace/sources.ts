// Finds the outputs that would replace what the user wrote: a manifest, a source, or a test's stored result.

import { realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { statOf } from "../system/stamp.ts";
import type { Selection } from "./model.ts";
import type { Names } from "./names.ts";
import type { Tree } from "./tree.ts";

export interface Clash {
  readonly output: string;
  /** Completes a sentence about the output. */
  readonly reason: string;
}

/** A step may generate a source, so one counts as the user's only if it exists and no build has written it. */
export function outputsOverSources(
  tree: Tree,
  manifests: readonly string[],
  { programs, hosts, tests }: Selection,
  names: Names,
  isGenerated: (path: string) => boolean,
): Clash[] {
  if (names.outputs.length === 0) return [];
  const roles = new Map<string, string>([
    ...programs.map(({ group, source }) => [source, `the source of program.${group}`] as const),
    ...hosts.flatMap(({ group, sources }) => sources.map((path) => [path, `a source of host.${group}`] as const)),
    ...tests.flatMap(({ group, expected, printed }) =>
      [...expected, printed ?? []].flat().map((path) => [path, `a stored result of test.${group}`] as const),
    ),
    ...manifests.map((path) => [path, "a manifest"] as const),
  ]);
  const realRoot = realpathSync.native(tree.root);
  const absolute = (path: string): string => resolve(tree.root, path);
  return [...roles].flatMap(([source, role]) => {
    if (!statOf(absolute(source))) return [];
    const real = relative(realRoot, realpathSync.native(absolute(source)));
    const path = [source, real].find((each) => names.isOutput(each) || names.outputAbove(each));
    // Ask through the tree, which notes the file, so that a watcher loads the workspace again once the file is removed.
    if (path === undefined || isGenerated(absolute(path)) || !tree.hasFile(path)) return [];
    const output = names.outputAbove(path) ?? path;
    const what = output === path ? `is ${role}` : `holds "${path}", ${role}`;
    return { output, reason: `${what}; choose another name, or remove that file if the step is meant to generate it` };
  });
}
