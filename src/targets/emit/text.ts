// C text under construction: indented lines, fresh names, and what is in scope.

import { cString } from "../c-string.ts";

/** How a function is run, which decides how its probes and control flow are written. */
export type Mode = "cpu" | "gpu" | "lanes";

export class Text {
  /** The line of the Diderot source that the next lines come from, or 0. */
  sourceLine = 0;
  readonly #lines: string[] = [];
  readonly #sourceFile: string | undefined;
  /** For each open block: the names of what has been computed there, by a key of the writer's choosing. */
  readonly #scopes: Map<string, string>[] = [new Map()];
  #names = 0;

  /** With a source file, lines say where they come from, for a debugger. */
  constructor(sourceFile?: string) {
    this.#sourceFile = sourceFile;
  }

  toString(): string {
    return `${this.#lines.join("\n")}\n`;
  }

  line(text: string): void {
    if (this.#sourceFile !== undefined && this.sourceLine > 0) {
      this.#lines.push(`#line ${this.sourceLine} ${cString(this.#sourceFile)}`);
    }
    this.#lines.push("  ".repeat(Math.min(this.#scopes.length - 1, 20)) + text);
  }

  block(head: string, fill: () => void): void {
    this.line(head === "" ? "{" : `${head} {`);
    this.#scopes.push(new Map());
    fill();
    this.#scopes.pop();
    this.line("}");
  }

  fresh(prefix: string): string {
    return `${prefix}${this.#names++}`;
  }

  define(type: string, value: string, prefix = "v"): string {
    const name = this.fresh(prefix);
    this.line(`const ${type} ${name} = ${value};`);
    return name;
  }

  recall(key: string): string | undefined {
    return this.#scopes.findLast((scope) => scope.has(key))?.get(key);
  }

  remember(key: string, name: string): void {
    this.#scopes[this.#scopes.length - 1].set(key, name);
  }

  /** Writes something once for a block and all the blocks inside it. */
  once(key: string, write: () => string): string {
    const name = this.recall(key) ?? write();
    this.remember(key, name);
    return name;
  }
}
