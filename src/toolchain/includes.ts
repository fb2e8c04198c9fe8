// Finds the headers of a source from its text, to tell before a compile which steps it may have to wait for.

import { readFileSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";

const HEADER_NAME = /(?:^\s*#\s*include(?:_next)?|__has_include(?:_next)?\s*\()\s*(["<].+?[">]|.*)/gm;
const HEADER_ASKED_ABOUT = /__has_include(?:_next)?\s*\(\s*["<](.+?)[">]/g;

/** The headers that a text names, whatever the conditions around them. One that a macro names is `undefined`. */
export function headersNamed(text: string): (string | undefined)[] {
  return [...text.matchAll(HEADER_NAME)].map(([, operand]) => /^["<](.+?)[">]/.exec(operand)?.[1]);
}

/** Those that `__has_include` names. */
export function headersAskedAbout(text: string): string[] {
  return [...text.matchAll(HEADER_ASKED_ABOUT)].map(([, name]) => name);
}

/** Every place where a header that `file` names could be. */
export function placesOf(name: string, file: string, folders: readonly string[]): string[] {
  return isAbsolute(name) ? [name] : [dirname(file), ...folders].map((folder) => `${folder}/${name}`);
}

/** Most of the places where a header could be hold no file, so a missing one is no error. */
export function textOf(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}
