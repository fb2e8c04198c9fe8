// The value of a string literal, and the way back from a value to a literal.

import { isUtf8 } from "node:buffer";

const ESCAPES: Readonly<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "\\": "\\",
  '"': '"',
};

/** Matches a literal, whose closing quote may be missing. The groups are its contents and that quote. */
export const STRING_LITERAL = /"([^"\\\r\n]*(?:\\[^\r\n]?[^"\\\r\n]*)*)("?)/y;

/** `contents` is what stands between the quotes. */
export function unescapeString(contents: string): { value: string } | { problem: string } {
  let problem: string | undefined;
  const value = contents.replace(/(?:\\\d{3})+|\\(.?)/gsu, (text: string, letter: string | undefined) => {
    if (letter !== undefined) {
      if (!Object.hasOwn(ESCAPES, letter)) problem ??= `'${text}' is not an escape; write '\\\\' for a backslash`;
      return ESCAPES[letter] ?? "";
    }
    const bytes = text.split("\\").slice(1).map(Number);
    const large = bytes.find((byte) => byte > 255);
    if (large !== undefined) problem ??= `the escape '\\${large}' is above 255; its three digits are decimal`;
    return textOf(Buffer.from(bytes));
  });
  // As in C, and so in diderotc's programs, a zero byte ends the string.
  return problem === undefined ? { value: value.split("\0")[0] } : { problem };
}

/** Escapes name bytes, so a run of them may spell a character. Other bytes above 127 are kept as lone surrogates. */
function textOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
}

/** For messages, which must stay on one line. */
export function quote(value: string): string {
  return JSON.stringify(value);
}
