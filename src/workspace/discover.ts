// Finds the manifests of the workspace that a folder belongs to.

import { existsSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isOutside, MANIFEST_NAME, Manifest } from "./manifest.ts";
import { isPattern, Tree } from "./tree.ts";

const WRITABLE_BY_ALL = 0o002;

/**
 * Where the manifest of `start` may be, nearest first. The search ends at the top of a repository, and before a folder
 * such as /tmp, where anyone could leave a manifest whose commands would then run.
 */
export function placesAbove(start: string): string[] {
  const parent = dirname(start);
  const mode = statSync(parent, { throwIfNoEntry: false })?.mode ?? 0;
  const isLast = parent === start || existsSync(join(start, ".git")) || mode & WRITABLE_BY_ALL;
  return [join(start, MANIFEST_NAME), ...(isLast ? [] : placesAbove(parent))];
}

/** The nearest manifest, or the one further up that has it as a member. */
export function findRootManifest(cwd: string): Manifest | undefined {
  const [nearest, ...above] = placesAbove(cwd)
    .filter((place) => existsSync(place))
    .map((place) => dirname(place));
  if (nearest === undefined) return undefined;
  for (const folder of above) {
    const outer = new Manifest(folder, ".");
    if (memberFolders(outer, new Tree(folder)).includes(relative(folder, nearest))) return outer;
  }
  return new Manifest(nearest, ".");
}

export function membersOf(top: Manifest, tree: Tree): Manifest[] {
  return memberFolders(top, tree).map((folder) => {
    const member = new Manifest(top.root, folder);
    tree.hasFile(member.file);
    if (member.data.workspace?.members !== undefined) {
      member.complain(["workspace", "members"], `only the top manifest may have members; list them in ${top.file}`);
    }
    return member;
  });
}

function memberFolders(top: Manifest, tree: Tree): string[] {
  const folders = (top.data.workspace?.members ?? []).flatMap((written) => {
    const folder = top.path(written);
    const refuse = (reason: string): never[] => {
      top.complain(["workspace", "members"], `the member "${written}" ${reason}`, written);
      return [];
    };
    if (isOutside(folder)) return refuse("lies outside the workspace");
    const found = tree.match(join(folder, MANIFEST_NAME));
    return found.length > 0 || isPattern(folder) ? found.map(dirname) : refuse(`has no ${MANIFEST_NAME}`);
  });
  return [...new Set(folders)].filter((folder) => folder !== ".");
}
