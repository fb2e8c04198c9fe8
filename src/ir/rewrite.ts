// Copies code into a builder. A pass extends this class and overrides what it changes.

import type { Builder } from "./builder.ts";
import { type Block, type Statement, typesOf, type Value, walkValues } from "./code.ts";

export class Rewriter {
  protected readonly builder: Builder;
  readonly #copies = new Map<Value, Value>();
  readonly #isCopied = (value: Value): boolean => this.#copies.has(value);
  readonly #copyOf = (value: Value): Value => this.#copies.get(value) as Value;
  readonly #copy = (value: Value): void => {
    this.builder.line = value.line;
    this.#copies.set(value, this.value(value, value.args.map(this.#copyOf)));
  };

  constructor(builder: Builder) {
    this.builder = builder;
  }

  block(block: Block): Block {
    return this.builder.block(typesOf(block.params), (params) => this.splice(block, params));
  }

  /** Copies the block's statements into the one being built, and gives its yields. */
  splice(block: Block, args: readonly Value[]): Value[] {
    this.bind(block.params, args);
    this.body(block);
    return this.values(block.yields);
  }

  protected body(block: Block): void {
    for (const statement of block.body) {
      this.builder.line = statement.line;
      this.statement(statement);
    }
  }

  protected bind(originals: readonly Value[], copies: readonly Value[]): void {
    for (let index = 0; index < originals.length; index++) this.#copies.set(originals[index], copies[index]);
  }

  protected values(originals: readonly Value[]): Value[] {
    const { line } = this.builder;
    walkValues(originals, this.#isCopied, this.#copy);
    this.builder.line = line;
    return originals.map(this.#copyOf);
  }

  /** Copies one value, given the copies of its operands. */
  protected value(original: Value, args: readonly Value[]): Value {
    if (original.op === "bound") throw new Error("a value is used outside its block");
    return this.builder.value(original, original.type, args);
  }

  /** Copies one statement and binds its results. */
  protected statement(statement: Statement): void {
    const { args, results, blocks } = statement;
    const operands = this.values(args);
    const copies = blocks.map((block) => this.block(block));
    this.bind(results, this.builder.statement(statement, operands, typesOf(results), copies));
  }
}
