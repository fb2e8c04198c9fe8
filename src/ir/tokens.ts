// Reads the words of an IR text, line by line.

import type { Literal } from "./instructions.ts";

/** A fault in IR that came from outside: in its text if there is a line, else in its meaning. */
export class IrError extends Error {
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }
}

const TOKEN = /"(?:[^"\\]|\\.)*"|\/\/.*|[^\s"()[\]{}:=]+|\S/g;
const NAMED_LITERALS = new Map<string, Literal>([
  ["true", true],
  ["false", false],
  ["nan", Number.NaN],
  ["inf", Infinity],
  ["-inf", -Infinity],
]);

export class Tokens {
  readonly #lines: readonly string[];
  #words: readonly string[] = [];
  #column = 0;
  /** The number of the current line, from 1. */
  line = 0;

  constructor(text: string) {
    this.#lines = text.split("\n");
  }

  /** Moves to the next line that is not blank, if there is one. The current one must be used up. */
  nextLine(): boolean {
    if (this.peek() !== undefined) this.fail("the end of the line");
    while (this.line < this.#lines.length) {
      const words = this.#lines[this.line++].match(TOKEN) ?? [];
      this.#words = words.at(-1)?.startsWith("//") ? words.slice(0, -1) : words;
      this.#column = 0;
      if (this.#words.length > 0) return true;
    }
    return false;
  }

  peek(): string | undefined {
    return this.#words[this.#column];
  }

  error(message: string): IrError {
    return new IrError(message, this.line);
  }

  fail(expected: string): never {
    throw this.error(`expected ${expected}, but found ${this.peek()?.slice(0, 40) ?? "the end of the line"}`);
  }

  accept(word: string): boolean {
    const found = this.peek() === word;
    if (found) this.#column++;
    return found;
  }

  oneOf<T extends string>(...words: readonly T[]): T {
    const word = this.peek() as T;
    if (!words.includes(word)) this.fail(words.join(" or "));
    this.#column++;
    return word;
  }

  matching(pattern: RegExp, expected: string): string {
    const word = this.peek();
    if (word === undefined || !pattern.test(word)) this.fail(expected);
    this.#column++;
    return word;
  }

  natural(): number {
    return Number(this.matching(/^\d{1,9}$/, "a whole number"));
  }

  string(): string {
    const word = this.matching(/^".*"$/s, "a string");
    try {
      return JSON.parse(word) as string;
    } catch {
      throw this.error("a string must be written as in JSON");
    }
  }

  literal(): Literal {
    const word = this.peek() ?? "";
    if (word.startsWith('"')) return this.string();
    const named = NAMED_LITERALS.get(word);
    if (named !== undefined && this.accept(word)) return named;
    this.matching(/^-?\d{1,40}(\.\d+)?(e[-+]?\d+)?$/, "a value");
    return /[.e]/.test(word) ? Number(word) : BigInt(word);
  }

  /** Items up to the closing word, which is taken too. */
  until<T>(closing: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.accept(closing)) items.push(item());
    return items;
  }

  bracketed<T>(item: () => T): T[] {
    this.oneOf("[");
    return this.until("]", item);
  }
}
