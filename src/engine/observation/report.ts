// Turns the tracer's report into what a step depends on, by leaving out the step's own files and the ignored ones.

import { basename, dirname, isAbsolute, relative } from "node:path";
import { hasEntry } from "../../system/stamp.ts";
import { type Access, type AccessKind, isWithin, locate, type Mounts } from "./access.ts";
import { isHarmlessServer, isIgnored } from "./ignored.ts";

/** One record of runtime/tracer/report.h. */
export interface Line {
  readonly tag: string;
  readonly name: string;
  readonly real: string;
  /** A file's size, "folder", "link", "pipe" or "other"; a listing's names, each after "/"; empty for nothing. */
  readonly found: string;
}

/** An access, with what the step met there. */
export interface Sighting {
  readonly access: Access;
  readonly real?: string;
  readonly found?: string;
}

export interface Observation {
  readonly sightings: readonly Sighting[];
  /** The real paths that the step wrote, made or removed. */
  readonly changed: ReadonlySet<string>;
  /** The paths that it was kept from changing. */
  readonly refused: readonly string[];
  /** Why the sightings are not all that it read. It completes "its result is not kept, because". */
  readonly unknown?: string;
}

/** Where a step ran. The paths hold no links. */
export interface Surroundings {
  readonly scratch: string;
  readonly cache: string;
  readonly root?: string;
  readonly mounts: Mounts;
  /** The folders of the user's `PATH`, if the step got it. */
  readonly path: readonly string[];
  /** Whether the key holds the file of this name already. */
  isDeclared(name: string): boolean;
}

export const LOADER_CACHE = "/etc/ld.so.cache";
const LOOKS = new Set(["read", "stat", "exists", "link", "enter", "list", "modules"]);

export function linesOf(report: string): Line[] {
  const fields = report.split("\0");
  return Array.from({ length: Math.floor((fields.length - 1) / 4) }, (_, at) => {
    const [tag, name, real, found] = fields.slice(4 * at, 4 * at + 4);
    return { tag, name, real, found };
  });
}

export function observationOf(lines: readonly Line[], around: Surroundings): Observation {
  const tagged = (...tags: string[]): Line[] => lines.filter(({ tag }) => tags.includes(tag));
  const changed = new Set(tagged("changed", "created", "unique").map(({ real }) => real));
  const isOwn = ownFiles(tagged("created", "unique"));
  const looks = withoutRealpathWalks(
    lines.filter((line) => LOOKS.has(line.tag) && !isOwn(line) && counts(line, around)),
    around.mounts,
  );
  const missed = tagged("missed")
    .filter(({ name }) => isWithin(name, around.scratch) && !changed.has(name))
    .map(({ name, real: tag }): Access => [tag === "read" ? "missed-read" : "missed", relative(around.scratch, name)]);
  const implied = [...missed, ...lookUps(looks, around)].map((access) => ({ access }));
  const pipe = looks.find(({ tag, found }) => tag === "read" && found === "pipe");
  const server = tagged("server").find(({ name }) => !isHarmlessServer(name));
  return {
    sightings: [...looks.filter(({ name }) => name !== LOADER_CACHE).map(sightingOf), ...implied],
    changed,
    refused: tagged("refused").map(({ name, real }) => locate(name, around.mounts) || real),
    unknown:
      tagged("unknown")[0]?.name ??
      (pipe && `it reads the pipe ${pipe.name}`) ??
      (server && `the server behind ${server.name} may read files for it`),
  };
}

/** What the step made and then removed, a folder that it made, and a file that it took care to give a new name. */
function ownFiles(created: readonly Line[]): (line: Line) => boolean {
  const gone = new Set(created.map(({ real }) => real).filter((path) => !hasEntry(path)));
  const unique = new Set(created.filter(({ tag }) => tag === "unique").map(({ real }) => real));
  const folders = new Set(created.filter(({ found }) => found === "folder").map(({ real }) => real));
  const isGone = (path: string): boolean => gone.has(path) || (path.length > 1 && isGone(dirname(path)));
  return ({ tag, real }) => {
    const isQuestion = tag !== "read" && tag !== "list" && tag !== "modules";
    return (gone.size > 0 && isGone(real)) || (isQuestion && (unique.has(real) || folders.has(real)));
  };
}

function counts({ tag, name, real }: Line, { scratch, cache, root, isDeclared }: Surroundings): boolean {
  if (isDeclared(name) || isIgnored(name) || isIgnored(real)) return false;
  if (!isAbsolute(name)) return true;
  // Tools ask about the folders above their own, and the key must not hold the cache's place.
  if (isWithin(scratch, real || "/")) return tag === "list" || tag === "modules";
  return !isWithin(real, cache) || (root !== undefined && isWithin(root, cache) && isWithin(real, root));
}

/**
 * A compiler works out its source's real path, by asking of each part whether it is a link. That says nothing of the
 * file, and would tie the key to this checkout. But if it goes on to use the real path, the mount's place counts.
 */
function withoutRealpathWalks(lines: readonly Line[], mounts: Mounts): Line[] {
  const isMountLink = ({ tag, name }: Line): boolean => tag === "link" && Object.hasOwn(mounts, name);
  const disclosed = lines.filter(isMountLink).map(({ name }) => name);
  const isOnTheWay = ({ tag, name }: Line): boolean =>
    tag === "link" && disclosed.some((mount) => isWithin(name, mounts[mount]) || isWithin(mounts[mount], name));
  const kept = lines.filter((line) => !isMountLink(line) && !isOnTheWay(line));
  const used = disclosed.filter((mount) => kept.some(({ name }) => isWithin(name, mounts[mount])));
  return [...kept, ...used.map((name) => ({ tag: "enter", name, real: mounts[name], found: "folder" }))];
}

/** Searches whose course another `PATH` or another cache of the loader would change, and links into the workspace. */
function lookUps(lines: readonly Line[], { path, root, mounts }: Surroundings): Access[] {
  const usesLoader = lines.some(({ name }) => name === LOADER_CACHE);
  const isInWorkspace = (file: string): boolean => root !== undefined && isWithin(file, root);
  return lines.flatMap((line): Access[] => {
    const { tag, name, real } = line;
    if (isInWorkspace(real) && !isInWorkspace(locate(name, mounts))) return [[sightingOf(line).access[0], real]];
    if (path.includes(dirname(name))) return [["program", basename(name)]];
    return usesLoader && tag === "read" && /\.so(\.[^/]*)?$/.test(name) ? [["library", basename(name)]] : [];
  });
}

function sightingOf({ tag, name, real, found }: Line): Sighting {
  // In the step's HOME, a link stands for the user's file.
  if (found === "link" && name.startsWith("~")) return { access: ["stat", name] };
  const kind = found === "link" ? "link" : tag === "link" ? "exists" : (tag as AccessKind);
  return { access: [kind, name], real, found };
}
