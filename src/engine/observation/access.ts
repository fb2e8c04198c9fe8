// The ways in which a step can depend on a path. The tracer reports them, and each gives the key one field.

import { isAbsolute } from "node:path";

export type AccessKind =
  /** It opened or started the file. */
  | "read"
  /** It asked for the file's size and dates. */
  | "stat"
  /** It only asked whether something is there. */
  | "exists"
  /** It read a link's text. */
  | "link"
  /** It went into a folder through a link, and what it did there is named by the folder's real path. */
  | "enter"
  /** It listed a folder. `modules` is a listing by Python's importer. */
  | "list"
  | "modules"
  /** The name is of a program that it may have found on the `PATH`, or of a library that the loader looked up. */
  | "program"
  | "library"
  /** It opened, or asked about, a path in the scratch folder where nothing was staged. These are in no key. */
  | "missed-read"
  | "missed";

/** A name is absolute, or starts with a mount's name or `~`. It is not normalised: `..` after a link does not cancel it. */
export type Access = readonly [kind: AccessKind, name: string];

/** Folders by the first part of a name. */
export type Mounts = Readonly<Record<string, string>>;

const FIELD_PREFIXES: Readonly<Record<AccessKind, string>> = {
  read: "file",
  stat: "file",
  exists: "file",
  link: "link",
  enter: "the place of",
  list: "the listing of",
  modules: "the listing of",
  program: "program",
  library: "library",
  "missed-read": "",
  missed: "",
};
const FIELD = /^(file|link|the place of|the listing of|program|library) (.*)/s;

export function fieldOf([kind, name]: Access): string {
  return `${FIELD_PREFIXES[kind]} ${name}`;
}

/** Nothing if the field of a key's record is not that of an access. */
export function splitField(field: string): { prefix: string; name: string } | undefined {
  const [, prefix, name] = FIELD.exec(field) ?? [];
  return prefix === undefined ? undefined : { prefix, name };
}

/** Sorted, with one access for each field: the one that tells the most. */
export function merged(accesses: readonly Access[]): Access[] {
  const kinds = Object.keys(FIELD_PREFIXES);
  const byField = new Map<string, Access>();
  for (const access of accesses) {
    const field = fieldOf(access);
    const known = byField.get(field);
    // A plain listing outranks one by the importer, and an attempt to read outranks a question, by the same order.
    if (!known || kinds.indexOf(access[0]) < kinds.indexOf(known[0])) byField.set(field, access);
  }
  return [...byField.keys()].sort().map((field) => byField.get(field) as Access);
}

export function hasPath([kind]: Access): boolean {
  return kind !== "program" && kind !== "library" && !kind.startsWith("missed");
}

/** Empty if the name's mount is unknown. */
export function locate(name: string, mounts: Mounts): string {
  if (isAbsolute(name)) return name;
  const [first] = name.split("/", 1);
  return Object.hasOwn(mounts, first) ? mounts[first] + name.slice(first.length) : "";
}

export function isWithin(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/" || folder === "/");
}
