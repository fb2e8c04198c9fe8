// C text under construction: indented lines, fresh names, and what is in scope.

import { cString } from "../c-string.ts";
import { MANY_VALUES, rolled } from "./rolling.ts";

/** How a function is run, which decides how its probes and control flow are written. */
export type Mode = "cpu" | "gpu" | "lanes";

/** Parts of the runtime that few programs use. Each would add milliseconds to the compile of every edit. */
type OptionalHeader = `probes/${"nearest" | "nearest-lanes" | "wide-lanes"}` | `skipping/${"scalar" | "lane"}-bounds`;

const includeLine = (header: OptionalHeader): string => `#include "include/${header}.h"`;

export class Text {
  /** The line of the Diderot source that the next lines come from, or 0. */
  sourceLine = 0;
  /** Whether many values may lie in an array. A GPU has registers for them, and a debugger wants a line for each. */
  readonly usesArrays: boolean;
  #lines: string[] = [];
  readonly #sourceFile: string | undefined;
  /** For each open block: the names of what has been computed there, by a key of the writer's choosing. */
  #scopes: Map<string, string>[] = [new Map()];
  #names = 0;
  readonly #unusedIncludes = new Set<string>();
  /** While a function is being written: the lines and scopes outside it. */
  #outside?: { readonly lines: string[]; readonly scopes: Map<string, string>[] };

  /** With a source file, lines say where they come from, for a debugger. */
  constructor(mode: Mode, sourceFile?: string) {
    this.usesArrays = mode !== "gpu" && sourceFile === undefined;
    this.#sourceFile = sourceFile;
  }

  get isForDebugging(): boolean {
    return this.#sourceFile !== undefined;
  }

  get hasNames(): boolean {
    return this.#names > 0;
  }

  toString(): string {
    return `${this.#lines.filter((line) => !this.#unusedIncludes.has(line)).join("\n")}\n`;
  }

  /** Includes the header here, if later code calls `use` for it. */
  includeIfUsed(header: OptionalHeader): void {
    this.#lines.push(includeLine(header));
    this.#unusedIncludes.add(includeLine(header));
  }

  use(header: OptionalHeader): void {
    this.#unusedIncludes.delete(includeLine(header));
  }

  line(text: string): void {
    if (this.#sourceFile !== undefined && this.sourceLine > 0) {
      this.#lines.push(`#line ${this.sourceLine} ${cString(this.#sourceFile)}`);
    }
    this.#lines.push("  ".repeat(Math.min(this.#scopes.length - 1, 20)) + text);
  }

  assignments(lines: readonly string[]): void {
    for (const line of this.usesArrays && lines.length >= MANY_VALUES ? rolled(lines) : lines) this.line(line);
  }

  /** Comes before a statement. Each source line gets an instruction of its own, where a debugger can stop. */
  reach(sourceLine: number): void {
    if (sourceLine === 0 || this.#sourceFile === undefined || sourceLine === this.sourceLine) return;
    this.sourceLine = sourceLine;
    this.line("DD_STOPPING_PLACE;");
  }

  block(head: string, fill: () => void): void {
    this.line(head === "" ? "{" : `${head} {`);
    this.#scopes.push(new Map());
    fill();
    this.#scopes.pop();
    this.line("}");
  }

  /** A function. It is held back until it is complete, so that `onceAtTop` can write before it. */
  definition(head: string, fill: () => void): void {
    const outside = { lines: this.#lines, scopes: this.#scopes };
    [this.#outside, this.#lines, this.#scopes] = [outside, [], [...outside.scopes]];
    this.block(head, fill);
    outside.lines.push(this.#lines.join("\n"));
    [this.#outside, this.#lines, this.#scopes] = [undefined, outside.lines, outside.scopes];
  }

  /** Writes something once for the file, before the present function. */
  onceAtTop(key: string, write: () => string): string {
    const inside = { lines: this.#lines, scopes: this.#scopes };
    ({ lines: this.#lines, scopes: this.#scopes } = this.#outside ?? inside);
    const name = this.once(key, write);
    ({ lines: this.#lines, scopes: this.#scopes } = inside);
    return name;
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
