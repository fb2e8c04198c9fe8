// Cuts source text into tokens, and finds out which of the two syntaxes it is written in.

import type { Range } from "../api.ts";
import type { Report } from "../report.ts";
import { STRING_LITERAL, unescapeString } from "./strings.ts";
import { KEYWORDS, type Keyword, SYMBOLS, type Token, type TokenKind, type Version } from "./tokens.ts";

const BLANK = /[ \t\n\v\f\r]+|\/\/[^\r\n]*/y;
const VERSION = /#version[ \t]*([0-9][0-9.]*)?/y;
const LETTER = String.raw`[A-Za-z]|(?=\p{L})\p{Script=Greek}`;
const NAME = new RegExp(`(?:${LETTER})(?:[\\w']+|${LETTER})*`, "uy");
const NUMBER = /\d+(\.\d+)?([eE][-+]?\d+)?/y;

/** `⋅` is another way to write `•`. */
const SYMBOL_KINDS = new Map<string, TokenKind>([
  ...SYMBOLS.map((symbol): [string, TokenKind] => [symbol, symbol]),
  ["⋅", "•"],
  ["∇⋅", "∇•"],
  ["∞", "inf"],
]);

/** Characters that get typed or pasted in place of the language's own. */
const LOOKALIKES: Readonly<Record<string, string>> = {
  "·": "'•'",
  "∙": "'•'",
  "−": "'-'",
  "–": "'-'",
  "∗": "'*'",
  "▽": "'∇'",
  "⨯": "'×'",
  "⨂": "'⊗'",
  "≤": "'<='",
  "≥": "'>='",
  "≠": "'!='",
  "“": `'"'`,
  "”": `'"'`,
  "&": "'&&'",
  "?": "'a if condition else b'",
  "\u00b5": "the Greek letter 'μ'",
  "\u00a0": "an ordinary space",
};

/** Gives nothing where the version is unknown, since no token could be trusted. The last token is an `end`. */
export function tokenize(source: string, report: Report): { version: Version; tokens: Token[] } | undefined {
  return new Lexer(source.replace(/^\ufeff/, ""), report).run();
}

class Lexer {
  private offset = 0;
  private line = 1;
  private column = 1;
  private unclosedComment?: Range;

  constructor(
    private readonly source: string,
    private readonly report: Report,
  ) {}

  run(): { version: Version; tokens: Token[] } | undefined {
    const version = this.version();
    if (version === undefined) return undefined;
    const tokens: Token[] = [];
    for (this.skipBlanks(); this.offset < this.source.length; this.skipBlanks()) {
      if (this.report.isFull) return undefined;
      tokens.push(this.token(version));
    }
    if (this.unclosedComment) return this.report.error(this.unclosedComment, "this comment is never closed with '*/'");
    tokens.push({ kind: "end", text: "", range: tokens.at(-1)?.range ?? this.take(0) });
    return { version, tokens };
  }

  private version(): Version | undefined {
    this.skipBlanks();
    const atStart = this.offset === 0;
    const directive = this.match(VERSION);
    const empty = this.offset === this.source.length && !this.unclosedComment;
    if (empty) return this.report.error(undefined, "the file holds no program");
    if (!directive) {
      this.report.warn(undefined, "the file does not begin with '#version', so it is read as version 1.0");
      return 1;
    }
    const range = this.take(directive[0].length);
    if (!atStart) {
      this.report.warn(range, "'#version' counts only at the very start of the file, so this is read as version 1.0");
      return 1;
    }
    if (/^1(\.0)?$/.test(directive[1] ?? "")) return 1;
    if (/^2(\.0)?$/.test(directive[1] ?? "")) return 2;
    return this.report.error(range, "the version must be 1.0 or 2.0");
  }

  private skipBlanks(): void {
    for (;;) {
      const blank = this.match(BLANK);
      if (blank) {
        this.advance(blank[0].length);
      } else if (this.source.startsWith("/*", this.offset)) {
        const opening = this.take(2);
        const close = this.source.indexOf("*/", this.offset);
        if (close < 0) this.unclosedComment = opening;
        this.advance((close < 0 ? this.source.length : close + 2) - this.offset);
      } else {
        return;
      }
    }
  }

  private token(version: Version): Token {
    const name = this.match(NAME)?.[0];
    if (name === "π") return this.make("realLiteral", name);
    if (name) return this.make(KEYWORDS[version].has(name) ? (name as Keyword) : "name", name);
    const number = this.match(NUMBER);
    if (number) return this.make(number[1] || number[2] ? "realLiteral" : "intLiteral", number[0]);
    for (let length = 2; length > 0; length--) {
      const text = this.source.slice(this.offset, this.offset + length);
      const kind = SYMBOL_KINDS.get(text);
      if (kind) return this.make(kind, text);
    }
    const string = this.match(STRING_LITERAL);
    return string ? this.string(string) : this.strayCharacter();
  }

  private string([text, contents, closingQuote]: RegExpExecArray): Token {
    if (!closingQuote) return this.invalid(text, "this string is not closed on its line");
    const result = unescapeString(contents);
    if ("problem" in result) return this.invalid(text, result.problem);
    return { kind: "stringLiteral", text: result.value, range: this.take(text.length) };
  }

  private strayCharacter(): Token {
    const code = this.source.codePointAt(this.offset) ?? 0;
    const character = String.fromCodePoint(code);
    if (character === "\ufffd" || code === 0) return this.invalid(character, "this is not UTF-8 text");
    if (character === "_") return this.invalid(character, "a name must begin with a letter");
    const number = `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
    const shown = /[\p{C}\p{Z}]/u.test(character)
      ? number
      : code < 128
        ? `'${character}'`
        : `'${character}' (${number})`;
    const hint = LOOKALIKES[character] ? `; did you mean ${LOOKALIKES[character]}?` : "";
    return this.invalid(character, `the character ${shown} has no meaning in Diderot${hint}`);
  }

  private invalid(text: string, message: string): Token {
    const token = this.make("invalid", text);
    this.report.error(token.range, message);
    return token;
  }

  private make(kind: TokenKind, text: string): Token {
    return { kind, text, range: this.take(text.length) };
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offset;
    return pattern.exec(this.source);
  }

  private take(length: number): Range {
    const { line, column } = this;
    this.advance(length);
    return { line, column, endLine: this.line, endColumn: this.column };
  }

  private advance(length: number): void {
    for (const end = this.offset + length; this.offset < end; this.offset++) {
      const unit = this.source.charCodeAt(this.offset);
      const endsSurrogatePair = unit >= 0xdc00 && unit <= 0xdfff;
      if (unit === 0x0a || (unit === 0x0d && this.source[this.offset + 1] !== "\n")) {
        this.line++;
        this.column = 1;
      } else if (!endsSurrogatePair) {
        this.column++;
      }
    }
  }
}
