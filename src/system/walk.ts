// Lists all that lies in a folder, at any depth.

import { lstatSync, readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";

export interface Member {
  /** From the folder that was listed, which is itself `.`. */
  readonly path: string;
  readonly stats: Stats;
}

/** Following a link led back to a folder that holds it. */
export class LinkCycle extends Error {
  constructor(readonly link: string) {
    super("leads back to a folder that holds it");
  }
}

/** Sorted by name, each folder before what it holds. `top` may also be a file, which is then the only member. */
export function membersOf(top: string, links: "follow links" | "list links"): Member[] {
  const members: Member[] = [];
  const visit = (path: string, above: readonly Stats[]): void => {
    const stats = (links === "follow links" ? statSync : lstatSync)(join(top, path));
    members.push({ path, stats });
    if (!stats.isDirectory()) return;
    if (above.some((folder) => isSameFile(folder, stats))) throw new LinkCycle(join(top, path));
    for (const name of readdirSync(join(top, path)).sort()) visit(join(path, name), [...above, stats]);
  };
  visit(".", []);
  return members;
}

export function isSameFile(one: Stats, other: Stats): boolean {
  return one.ino === other.ino && one.dev === other.dev;
}
