// Messages as text, in dbuild's form and in the one that scripts expect of `diderotc`.

import { relative } from "node:path";
import type { Message } from "../engine/reporting/events.ts";
import { PLAIN } from "./terminal/style.ts";

/** Of a longer line, only the part around the caret is shown. */
const MOST_COLUMNS = 240;

/** A message as dbuild shows it. The text ends in a newline, unless a process printed it without one. */
export function formatMessage(message: Message, cwd: string, palette = PLAIN): string {
  const { kind, text, file, span } = message;
  if (kind === "stdout" || kind === "stderr") return text;
  const place = file ? (relative(cwd, file) || ".") + (span ? `:${span.line}:${span.column}` : "") : "dbuild";
  const tint = kind === "error" ? palette.red : palette.yellow;
  return `${palette.bold(`${place}: ${tint(`${kind}:`)} ${text}`)}\n${excerpt(message, tint)}`;
}

/** A warning takes one line, since scripts filter warnings out line by line. Only an error also shows its source. */
export function formatDiderotcMessage(message: Message, nameOf: (file: string) => string): string {
  const { kind, text, file, span } = message;
  if (kind === "stdout" || kind === "stderr") return text;
  if (!file) return `diderotc: ${kind}: ${text}\n`;
  let position = "";
  if (span) {
    const last = span.endColumn - 1;
    const end = span.endLine > span.line ? `-${span.endLine}.${last}` : last > span.column ? `-${last}` : "";
    position = `:${span.line}.${span.column}${end}`;
  }
  const heading = `[${nameOf(file)}${position}] ${kind === "error" ? "Error" : "Warning"}: ${text}\n`;
  return kind === "error" ? heading + excerpt(message) : heading;
}

/** The source's line, with a caret under the span. */
function excerpt({ span, sourceLine }: Message, tint = PLAIN.red): string {
  if (!span || sourceLine === undefined) return "";
  const start = sourceLine.length > MOST_COLUMNS ? Math.max(0, span.column - MOST_COLUMNS / 2) : 0;
  const characters = [...sourceLine.replace(/(?!\t)\p{Cc}/gu, "\ufffd")].slice(start, start + MOST_COLUMNS);
  const at = span.column - 1 - start;
  const indent = characters.slice(0, at).map((character) => (character === "\t" ? "\t" : " "));
  const end = Math.min(
    characters.length,
    span.endLine > span.line ? Number.POSITIVE_INFINITY : span.endColumn - 1 - start,
  );
  return `${characters.join("")}\n${indent.join("")}${tint(`^${"~".repeat(Math.max(0, end - at - 1))}`)}\n`;
}
