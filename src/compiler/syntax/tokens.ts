// The vocabulary of the language's two syntaxes.

import type { Range } from "../api.ts";

export type Version = 1 | 2;

const SHARED_KEYWORDS = [
  ...(["bool", "continue", "die", "else", "false", "field", "foreach", "function", "identity", "if", "image"] as const),
  ...(["in", "inf", "input", "int", "kernel", "nan", "new", "output", "print", "real", "return"] as const),
  ...(["stabilize", "strand", "string", "tensor", "true", "update", "vec2", "vec3", "vec4", "zeros"] as const),
] as const;

/** Each keyword of one syntax alone, with what the other syntax has in its place. */
const OWN_KEYWORDS = {
  1: {
    global: "'update'",
    initially: "'create_array' or 'create_collection'",
    load: "'load_sequence'",
  },
  2: {
    const: undefined,
    create_array: "'initially [ ... ];'",
    create_collection: "'initially { ... };'",
    initialize: undefined,
    load_image: "'image'",
    load_sequence: "'load'",
    mat2: "'tensor[2,2]'",
    mat3: "'tensor[3,3]'",
    mat4: "'tensor[4,4]'",
    start: undefined,
  },
} as const;

/** Longer ones first, since tokens are taken by longest match. */
export const SYMBOLS = [
  ...(["∇⊗", "∇×", "∇•", "<=", "==", "!=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "%=", ".."] as const),
  ...(["⊛", "•", "×", "⊗", "∇", "∘", "+", "-", "*", "/", "%", "^", "@", ":", "!", "<", ">", "="] as const),
  ...(["(", ")", "[", "]", "{", "}", ",", ";", "#", ".", "|"] as const),
] as const;

export type Keyword =
  (typeof SHARED_KEYWORDS)[number] | keyof (typeof OWN_KEYWORDS)[1] | keyof (typeof OWN_KEYWORDS)[2];

export type TokenKind =
  | Keyword
  | (typeof SYMBOLS)[number]
  | ("name" | "intLiteral" | "realLiteral" | "stringLiteral" | "end")
  /** Text that the lexer has already complained of. */
  | "invalid";

export interface Token {
  readonly kind: TokenKind;
  /** As written, but for a string literal, where it is the string's value. */
  readonly text: string;
  readonly range: Range;
}

export const KEYWORDS: Readonly<Record<Version, ReadonlySet<string>>> = {
  1: new Set([...SHARED_KEYWORDS, ...Object.keys(OWN_KEYWORDS[1])]),
  2: new Set([...SHARED_KEYWORDS, ...Object.keys(OWN_KEYWORDS[2])]),
};

export const NEEDS_VERSION_2 = "needs '#version 2.0' at the very start of the file";

/** What to tell someone who wrote `word` in a program of this version, if it is a keyword of the other. */
export function otherSyntaxHint(word: string, version: Version): string | undefined {
  const foreign: Readonly<Record<string, string | undefined>> = OWN_KEYWORDS[version === 1 ? 2 : 1];
  if (!Object.hasOwn(foreign, word)) return undefined;
  const instead = foreign[word];
  if (version === 2) return `'${word}' belongs to version 1.0; version 2.0 has ${instead}`;
  return `'${word}' ${NEEDS_VERSION_2}${instead ? `; version 1.0 has ${instead}` : ""}`;
}
