// Users' text as a C string literal.

/** Octal escapes have a fixed length, so no later character can join one; `?` could begin a trigraph. */
export function cString(text: string): string {
  const characters = [...Buffer.from(text)].map((byte) => {
    const character = String.fromCharCode(byte);
    return /[ -~]/.test(character) && !'"\\?'.includes(character)
      ? character
      : `\\${byte.toString(8).padStart(3, "0")}`;
  });
  return `"${characters.join("")}"`;
}
