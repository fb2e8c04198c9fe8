// Converts between the compiler's places (from 1, in code points, after any byte order mark) and the protocol's.

import type { Range as EditorRange, Position } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";
import type { Range } from "../compiler/api.ts";

export function toEditor(document: TextDocument, range: Range): EditorRange {
  const position = (line: number, column: number): Position => {
    const { text, margin } = lineOf(document, line - 1);
    return { line: line - 1, character: margin + [...text].slice(0, column - 1).join("").length };
  };
  return { start: position(range.line, range.column), end: position(range.endLine, range.endColumn) };
}

/** Gives a test of whether a range holds the position. With `touching`, one that ends just before it counts too. */
export function covering(
  document: TextDocument,
  position: Position,
  touching = false,
): (at: { range: Range }) => boolean {
  const { text, margin } = lineOf(document, position.line);
  const line = position.line + 1;
  const column = [...text.slice(0, Math.max(position.character - margin, 0))].length + 1;
  const lastColumn = (range: Range): number => (touching ? range.endColumn : range.endColumn - 1);
  return ({ range }) =>
    (line > range.line || (line === range.line && column >= range.column)) &&
    (line < range.endLine || (line === range.endLine && column <= lastColumn(range)));
}

function lineOf(document: TextDocument, line: number): { text: string; margin: number } {
  const text = document.getText({ start: { line, character: 0 }, end: { line: line + 1, character: 0 } });
  const margin = Number(line === 0 && text.startsWith("\ufeff"));
  return { text: text.slice(margin).replace(/[\r\n]+$/, ""), margin };
}
