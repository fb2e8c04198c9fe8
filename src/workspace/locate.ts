// Finds where a key stands in a manifest. The TOML parser keeps no positions, and a build that succeeds needs none,
// so this asks the parser instead: which is the shortest beginning of the file that has the key?

import { parse } from "smol-toml";
import type { Mistake } from "./shapes.ts";

export interface Position {
  readonly line: number;
  readonly column: number;
}

export function locate(lines: readonly string[], { at, culprit }: Mistake): Position {
  /** The first point at or after `length` lines where a statement ends, and whether the key exists by then. */
  const probe = (length: number): { end: number; found: boolean } => {
    for (let end = length; ; end++) {
      try {
        const top: unknown = parse(lines.slice(0, end).join("\n"), { integersAsBigInt: true });
        const value = at.reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], top);
        return { end, found: value !== undefined };
      } catch {
        if (end >= lines.length) return { end, found: true };
      }
    }
  };

  let first = 1;
  for (let last = lines.length; first < last; ) {
    const middle = (first + last) >> 1;
    if (probe(middle).found) last = middle;
    else first = middle + 1;
  }

  const statement = lines.slice(first - 1, probe(first).end).join("\n");
  const offsetOf = (text: string, from: number): number => Math.max(statement.indexOf(text, from), from);
  const key = offsetOf(at.findLast((part) => typeof part === "string") ?? "", 0);
  const offset = culprit === undefined ? key : offsetOf(culprit, offsetOf("=", key));
  const before = statement.slice(0, offset).split("\n");
  return { line: first + before.length - 1, column: [...before[before.length - 1]].length + 1 };
}
