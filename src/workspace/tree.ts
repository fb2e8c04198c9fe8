// The loader's view of the disk: it finds files by pattern, and remembers where it looked, for watch mode.

import { type Dirent, readdirSync, type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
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

export class Tree {
  private readonly root: string;
  private readonly files = new Set<string>();
  private readonly listings = new Map<string, readonly Dirent[]>();

  constructor(root: string) {
    this.root = root;
  }

  get reads(): Reads {
    return { files: [...this.files], folders: [...this.listings.keys()] };
  }

  hasFile(path: string): boolean {
    const absolute = resolve(this.root, path);
    this.files.add(absolute);
    return isFile(absolute);
  }

  /** Not remembered: every input is asked this, and an edit of one is no reason to load again. */
  isFolder(path: string): boolean {
    return statOf(resolve(this.root, path))?.isDirectory() ?? false;
  }

  /** The files that a pattern matches, sorted. */
  match(pattern: string): string[] {
    const names = pattern.split("/");
    const fixed = names.findIndex(isPattern);
    if (fixed < 0) return this.hasFile(pattern) ? [pattern] : [];
    const depth = names.includes("**") ? Number.POSITIVE_INFINITY : names.length - fixed;
    const matcher = patternToRegExp(pattern);
    return this.filesBelow(names.slice(0, fixed).join("/") || ".", (path) => matcher.test(path), depth);
  }

  /** Sorted. It does not enter hidden folders, links to folders, `node_modules`, caches or the workspace's products. */
  filesBelow(top: string, wanted: (path: string) => boolean, depth = Number.POSITIVE_INFINITY): string[] {
    const found: string[] = [];
    const visit = (folder: string, levels: number): void => {
      if (folder !== top && isFile(resolve(this.root, folder, "CACHEDIR.TAG"))) return;
      for (const entry of this.list(folder)) {
        const path = folder === "." ? entry.name : `${folder}/${entry.name}`;
        if (entry.isDirectory()) {
          const skipped = entry.name.startsWith(".") || entry.name === "node_modules" || path === "build";
          if (!skipped && levels > 1) visit(path, levels - 1);
        } else if (wanted(path) && (entry.isFile() || isFile(resolve(this.root, path)))) found.push(path);
      }
    };
    visit(top, depth);
    return found.sort();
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

function statOf(absolute: string): Stats | undefined {
  try {
    return statSync(absolute, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
