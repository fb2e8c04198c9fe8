// Reads the lists of files that compilers and linkers write, and works out which new files would change them.

import { dirname, isAbsolute } from "node:path";
import { headersAskedAbout, placesOf } from "./includes.ts";

/** What one name may mean: g++ escapes `#` and `$`, and nvcc does not. */
export type Readings = readonly string[];

/** A main file that has the same real path on every machine, for a compile whose source is included ahead of it. */
export const EMPTY_SOURCE = "/dev/null";

/** The prerequisites of a compiler's rule. Only nvcc leaves `./` before a name. */
export function parseDepfile(text: string): Readings[] {
  const rule = text.replace(/\\\r?\n/g, " ").split("\n")[0];
  const words = rule.slice(rule.search(/:(\s|$)/) + 1).match(/(?:\\ |\S)+/g) ?? [];
  const names = words.map((word) => word.replaceAll("\\ ", " ").replace(/^\.\//, ""));
  return names.filter((name) => name !== EMPTY_SOURCE).map(readings);
}

/** Some linkers escape nothing, but all of them also give each file a rule on a line of its own. */
export function parseLinkerDepfile(text: string): Readings[] {
  return [...text.matchAll(/^(\S.*):$/gm)].map((match) => readings(match[1]));
}

function readings(name: string): Readings {
  return [...new Set([name, name.replace(/\\([# ])/g, "$1").replaceAll("$$", "$")])];
}

/** The places, earlier in the search, where a file would be found instead of one of `found`. */
export function shadowsOf(found: readonly string[], folders: readonly string[]): string[] {
  // `#include "x"` looks beside the including file first. For headers from outside, see `placesTried`.
  const ownFolders = [...new Set(found.filter((path) => !isAbsolute(path)).map(dirname))];
  return found.flatMap((path) =>
    folders.flatMap((folder, at) => {
      if (!path.startsWith(`${folder}/`)) return [];
      const earlier = [...(isAbsolute(path) ? [] : ownFolders), ...folders.slice(0, at)];
      return earlier.map((other) => other + path.slice(folder.length));
    }),
  );
}

/** A list of files leaves out the places that were tried in vain. These are the ones that the text of `file` shows. */
export function placesTried(
  file: string,
  text: string,
  found: readonly string[],
  folders: readonly string[],
): string[] {
  const quoted = [...text.matchAll(/^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"/gm)].map(([, name]) => name);
  const fromOutside = quoted.filter((name) => found.some((path) => isAbsolute(path) && path.endsWith(`/${name}`)));
  return [
    ...fromOutside.map((name) => `${dirname(file)}/${name}`),
    ...headersAskedAbout(text).flatMap((name) => placesOf(name, file, folders)),
  ];
}

/** The folders of a compile in the order of the search: those that `flags` name, around the `plain` ones of `-I`. */
export function searchOrder(flags: readonly string[], plain: readonly string[], system: readonly string[]): string[] {
  const given = (option: string): string[] =>
    flags.flatMap((flag, at) => (flag.startsWith(option) ? flag.slice(option.length) || (flags[at + 1] ?? []) : []));
  return [...given("-iquote"), ...plain, ...given("-isystem"), ...system, ...given("-idirafter")];
}
