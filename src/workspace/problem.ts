// How a mistake in a workspace is shown.

import { relative } from "node:path";
import type { Problem } from "./model.ts";

/** A problem as the lines to print, without a final newline. */
export function formatProblem({ message, place }: Problem, cwd: string): string {
  if (place === undefined) return `dbuild: error: ${message}`;
  const indent = [...place.text].slice(0, place.column - 1).map((character) => (character === "\t" ? "\t" : " "));
  const heading = `${relative(cwd, place.file)}:${place.line}:${place.column}: error: ${message}`;
  return `${heading}\n${place.text}\n${indent.join("")}^`;
}
