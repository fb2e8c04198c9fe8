// The loader's view of the disk: it finds files by pattern, and remembers where it looked, for watch mode.

import { type Dirent, readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { statOf } from "../system/stamp.ts";
import type { Reads } from "./model.ts";

export function isPattern(path: string): boolean {
  return path.includes("*") || path.includes("?");
}

/** `*` and `?` stay within a name and, like `**`, pass over hidden ones. Every other character means itself. */
export function patternToRegExp(pattern: string): RegExp {
  const names = pattern.replace(/(^|\/)\*\*$/, "$1**/*").split("/");
  const parts = names.map((name, index) => {
    if (name === "**") return "(?:[^./][^/]*/)*";
    const escaped = name.replace(/[$()+.[\\\]^{|}]/g, "\\$&");
    const body = escaped.replace(/\*+|\?/g, (wildcard) => (wildcard === "?" ? "[^/]" : "[^/]*"));
    return `${/^[*?]/.test(name) ? "(?!\\.)" : ""}${body}${index < names.length - 1 ? "/" : ""}`;
  });
  return new RegExp(`^${parts.join("")}$`, "u");
}

/** Matches the folders below which `pattern` can match. */
export function foldersToRegExp(pattern: string): RegExp {
  const names = pattern.replace(/(^|\/)\*\*$/, "$1**/*").split("/");
  const folders = names.slice(0, -1).map((_, at) => patternToRegExp(names.slice(0, at + 1).join("/")).source);
  return new RegExp(folders.join("|") || "(?!)", "u");
}

/** Whether `**` enters links to folders. A shell's does not, and a program that is found twice would be an error. */
export type Links = "enter links" | "like a shell";

export class Tree {
  /** For each pattern that met one, a link that leads back to a folder above itself. */
  readonly cycles = new Map<string, string>();
  /** The links that searches have met which lead nowhere or to an output, with the paths that they name. */
  readonly looseLinks = new Map<string, string>();
  /** What an output holds on the disk may be out of date, so a link to one is not followed. */
  isOutput: (path: string) => boolean = () => false;
  readonly root: string;
  private readonly files = new Set<string>();
  private readonly plainFiles = new Set<string>();
  private readonly listings = new Map<string, readonly Dirent[]>();

  constructor(root: string) {
    this.root = root;
  }

  get reads(): Reads {
    return { files: [...this.files], folders: [...this.listings.keys()], plainFiles: [...this.plainFiles] };
  }

  hasFile(path: string): boolean {
    const absolute = resolve(this.root, path);
    this.files.add(absolute);
    return isFile(absolute);
  }

  /** A plain file is noted apart from the other reads, so that editing an input does not load the workspace again. */
  isFolder(path: string): boolean {
    const absolute = resolve(this.root, path);
    const stats = statOf(absolute);
    if (!stats) this.files.add(absolute);
    else if (!stats.isDirectory()) this.plainFiles.add(absolute);
    return stats?.isDirectory() ?? false;
  }

  /** The files that a pattern matches, sorted. */
  match(pattern: string, links: Links = "like a shell"): string[] {
    const names = pattern.split("/");
    const fixed = names.findIndex(isPattern);
    if (fixed < 0) return this.hasFile(pattern) ? [pattern] : [];
    const depth = names.includes("**") ? Number.POSITIVE_INFINITY : names.length - fixed;
    const matcher = patternToRegExp(pattern);
    const onCycle = links === "enter links" ? (link: string) => void this.cycles.set(pattern, link) : undefined;
    return this.filesBelow(names.slice(0, fixed).join("/") || ".", (path) => matcher.test(path), depth, onCycle);
  }

  /** What a pattern without `**` matches, as a shell finds it. Sorted. */
  entries(pattern: string, wanted: "folders" | "files and folders"): string[] {
    const names = pattern.split("/");
    const fixed = names.findIndex(isPattern);
    const step = (folders: readonly string[], name: string, isLast: boolean): string[] => {
      const matcher = patternToRegExp(name);
      return folders.flatMap((folder) =>
        this.list(folder).flatMap((entry) => {
          const path = join(folder, entry.name);
          if (!matcher.test(entry.name) || path === "build") return [];
          const kind = entry.isSymbolicLink() ? this.follow(path) : entry;
          return kind?.isDirectory() || (kind?.isFile() && isLast && wanted !== "folders") ? path : [];
        }),
      );
    };
    const top = names.slice(0, fixed).join("/") || (pattern.startsWith("/") ? "/" : ".");
    return names
      .slice(fixed)
      .reduce((folders, name, at, all) => step(folders, name, at === all.length - 1), [top])
      .sort();
  }

  /**
   * Sorted. It does not enter hidden folders, `node_modules`, caches or the workspace's products. It enters
   * links to folders if the depth has a limit, or if there is an `onCycle` to tell of one that would never end.
   */
  filesBelow(
    top: string,
    wanted: (path: string) => boolean,
    depth = Number.POSITIVE_INFINITY,
    onCycle?: (link: string) => void,
  ): string[] {
    const found: string[] = [];
    const visit = (folder: string, levels: number): void => {
      const tag = resolve(this.root, folder, "CACHEDIR.TAG");
      if (folder !== top && isFile(tag)) return void this.files.add(tag);
      for (const entry of this.list(folder)) {
        const path = folder === "." ? entry.name : `${folder}/${entry.name}`;
        const mayEnter = levels > 1 && (Number.isFinite(levels) || onCycle !== undefined);
        const kind = entry.isSymbolicLink() && (mayEnter || wanted(path)) ? this.follow(path) : entry;
        if (entry.isDirectory() || (mayEnter && kind?.isDirectory())) {
          const skipped = entry.name.startsWith(".") || entry.name === "node_modules" || path === "build";
          if (skipped || levels <= 1) continue;
          if (entry.isSymbolicLink() && !Number.isFinite(levels) && this.leadsBack(path, top)) onCycle?.(path);
          else visit(path, levels - 1);
        } else if (kind?.isFile() && wanted(path)) found.push(path);
      }
    };
    visit(top, depth);
    return found.sort();
  }

  /** Whether the link leads to a folder that was passed on the way to it, or to one above such a folder. */
  private leadsBack(link: string, top: string): boolean {
    const target = join(realpathSync(resolve(this.root, link)), "/");
    for (let folder = dirname(link); ; folder = dirname(folder)) {
      if (`${realpathSync(resolve(this.root, folder))}/`.startsWith(target)) return true;
      if (folder.length <= top.length) return false;
    }
  }

  /** Notes the link as read, since its target can come and go while the folder that holds the link stays the same. */
  private follow(link: string): Stats | undefined {
    const absolute = resolve(this.root, link);
    this.files.add(absolute);
    try {
      const target = relative(this.root, resolve(dirname(absolute), readlinkSync(absolute)));
      const stats = this.isOutput(target) ? undefined : statOf(absolute);
      if (!stats) this.looseLinks.set(link, target);
      return stats;
    } catch {
      return undefined; // The link was removed after its folder was listed.
    }
  }

  private list(folder: string): readonly Dirent[] {
    const absolute = resolve(this.root, folder);
    let entries = this.listings.get(absolute);
    if (entries === undefined) {
      try {
        entries = readdirSync(absolute, { withFileTypes: true });
      } catch {
        entries = []; // A folder that is absent, or not ours to read, holds no matches.
      }
      this.listings.set(absolute, entries);
    }
    return entries;
  }
}

function isFile(absolute: string): boolean {
  return statOf(absolute)?.isFile() ?? false;
}
