// The parser's place among the tokens, and how it carries on after a syntax error.

import type { Range } from "../api.ts";
import { LIMITS, TOO_DEEP } from "../limits.ts";
import { type Report, span } from "../report.ts";
import { KEYWORDS, otherSyntaxHint, type Token, type TokenKind, type Version } from "./tokens.ts";
import type { Load, Name } from "./tree.ts";

/** Thrown after an error has been reported, and caught at the enclosing statement or declaration. */
class Derailed extends Error {}

/** Thrown where reading on is pointless. */
export class Abandoned extends Error {}

/** Keywords that begin a part of the program, and can stand in no block. */
const SECTION_KEYWORDS: ReadonlySet<TokenKind> = new Set<TokenKind>([
  ...(["input", "function", "strand", "initialize", "start", "update", "global"] as const),
  ...(["initially", "create_array", "create_collection", "end"] as const),
]);

export class Cursor {
  readonly loads: Load[] = [];
  private index = 0;
  private depth = 0;
  private lastFault = -1;
  /** Where the innermost statement or declaration began. */
  private constructStart = 0;

  constructor(
    private readonly tokens: readonly Token[],
    readonly version: Version,
    private readonly report: Report,
  ) {}

  get token(): Token {
    return this.tokens[this.index];
  }

  get previous(): Token {
    return this.tokens[Math.max(this.index - 1, 0)];
  }

  peek(ahead = 1): Token {
    return this.tokens[Math.min(this.index + ahead, this.tokens.length - 1)];
  }

  at(kind: TokenKind): boolean {
    return this.token.kind === kind;
  }

  /** Whether a new part of the program begins here. A keyword that is misused as a name begins none. */
  atSection(): boolean {
    if (this.at("stabilize")) return this.peek().kind === "{";
    if (!SECTION_KEYWORDS.has(this.token.kind)) return false;
    return this.at("end") || this.startsLine() || this.previous.kind === "}" || this.previous.kind === ";";
  }

  next(): Token {
    const { token } = this;
    if (token.kind !== "end") this.index++;
    return token;
  }

  accept(kind: TokenKind): boolean {
    const found = this.at(kind);
    if (found) this.next();
    return found;
  }

  expect(kind: TokenKind, what = `'${kind}'`): Token {
    return this.at(kind) ? this.next() : this.unexpected(what);
  }

  name(what = "a name"): Name {
    const { kind, text } = this.token;
    if (kind !== "stringLiteral" && (KEYWORDS[this.version].has(text) || text === "π")) {
      this.fail(`expected ${what}, but '${text}' is a reserved word`);
    }
    return { text, range: this.expect("name", what).range };
  }

  /** A semicolon forgotten at the end of a line does not derail what follows. */
  semicolon(): void {
    if (this.accept(";")) return;
    if (!this.startsLine() && !this.at("}") && !this.at("end")) this.unexpected("';'");
    const { endLine: line, endColumn: column } = this.previous.range;
    this.complain("expected ';'", { line, column, endLine: line, endColumn: column + 1 });
  }

  /** Reads `item, item, ...` and the closing bracket. */
  list<Item>(close: TokenKind, item: () => Item): Item[] {
    const items: Item[] = [];
    if (this.accept(close)) return items;
    do items.push(item());
    while (this.accept(","));
    this.expect(close, `',' or '${close}'`);
    return items;
  }

  /** From the start of `first` to the end of the last token read. */
  since(first: Range): Range {
    return span(first, this.previous.range);
  }

  descend(): void {
    if (++this.depth <= LIMITS.nesting) return;
    this.report.error(this.token.range, TOO_DEEP);
    throw new Abandoned();
  }

  ascend(): void {
    this.depth--;
  }

  /** Reports an error and reads on. A token gets one error at most, and none if the lexer gave it one. */
  complain(message: string, range = this.token.range): void {
    if (this.lastFault !== this.index && !this.at("invalid")) this.report.error(range, message);
    this.lastFault = this.index;
    if (this.report.isFull) throw new Abandoned();
  }

  fail(message: string, range = this.token.range): never {
    this.complain(message, range);
    throw new Derailed();
  }

  unexpected(what: string): never {
    const first = this.tokens[this.constructStart];
    const foreign = first.kind === "name" && this.index <= this.constructStart + 1;
    const hint = foreign ? otherSyntaxHint(first.text, this.version) : undefined;
    if (hint) this.fail(hint, first.range);
    this.fail(this.expectation(what));
  }

  /** Like `unexpected`, but gives up all that stands before the next part of the program. */
  abandonSection(what: string): never {
    this.complain(this.expectation(what));
    do this.next();
    while (!this.atSection());
    this.lastFault = this.index;
    throw new Derailed();
  }

  expectation(what: string): string {
    const { kind, text } = this.token;
    const found = kind === "end" ? "the end of the file" : kind === "stringLiteral" ? "a string" : `'${text}'`;
    return `expected ${what}, but found ${found}${this.habitHint(what)}`;
  }

  /** Reads one statement or declaration. After an error, skips the rest of it and gives nothing. */
  recovering<Result>(read: () => Result): Result | undefined {
    const { index: start, depth, constructStart } = this;
    this.constructStart = start;
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Derailed)) throw error;
      this.skipConstruct(start);
      // What is missing right after skipped text was probably in it.
      if (this.at("end")) this.lastFault = this.index;
      return undefined;
    } finally {
      this.depth = depth;
      this.constructStart = constructStart;
    }
  }

  private skipConstruct(start: number): void {
    const read = this.tokens.slice(start, this.index);
    // Braces opened before the error belong to expressions, and may never be closed. Later ones may hold statements.
    let unclosed = read.filter(({ kind }) => kind === "{").length - read.filter(({ kind }) => kind === "}").length;
    let opened = 0;
    while (!this.at("end")) {
      const outside = opened === 0 && this.index > start;
      if (outside && (this.atSection() || (this.at("}") && unclosed <= 0))) return;
      const { kind } = this.next();
      if (kind === "{") opened++;
      else if (kind === "}" && opened > 0) opened--;
      else if (kind === "}") unclosed--;
      const ended = kind === ";" || (kind === "}" && this.startsLine());
      if (ended && opened === 0 && !this.at("else")) return;
    }
  }

  private startsLine(): boolean {
    return this.token.range.line > this.previous.range.endLine;
  }

  /** Explains what people carry over from C. */
  private habitHint(expected: string): string {
    const { previous, token } = this;
    const touchesNumber = previous.kind === "intLiteral" || this.peek().kind === "intLiteral";
    if (token.kind === "." && touchesNumber) return "; a real needs digits on both sides of its point";
    if (token.kind === "||") return "; put a space between the bars of two norms";
    if (token.kind === "=" && expected === "')'") return "; to compare, write '=='";
    if (token.kind === "," && expected === "')'") return "; a vector is written in square brackets";
    return "";
  }
}
