// Users' text as a C string literal.

/** A lone surrogate from U+DC80 to U+DCFF stands for a single byte that is no part of a UTF-8 character. */
function bytesOf(character: string): number[] {
  return /[\udc80-\udcff]/u.test(character) ? [character.charCodeAt(0) - 0xdc00] : [...Buffer.from(character)];
}

/** Octal escapes have a fixed length, so no later character can join one; `?` could begin a trigraph. */
export function cString(text: string): string {
  const escaped = (byte: number): string => `\\${byte.toString(8).padStart(3, "0")}`;
  return `"${text.replace(/[^ -~]|["\\?]/gu, (character) => bytesOf(character).map(escaped).join(""))}"`;
}
