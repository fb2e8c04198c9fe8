// Decides where each pure value is computed. That is as late as possible, so that a probe which only one branch needs
// costs nothing in the other. But a value comes before a loop that does not change it, and before branches that share it.
// The schedule depends only on the shape of the code, never on the values' ids, so equal programs print the same text.

import { type Block, forEachStatement, type Statement, type Value, walkValues } from "./code.ts";

export interface Step {
  /** To compute before the statement, operands first. Constants and bound values need no place. */
  readonly values: readonly Value[];
  readonly statement: Statement;
  readonly blocks: readonly Schedule[];
}

export interface Schedule {
  readonly block: Block;
  readonly steps: readonly Step[];
  /** To compute before the block yields. */
  readonly last: readonly Value[];
}

/**
 * If this many branches or loops of one block may need a value, it is computed once before them, although none of them
 * may run. A value that depends on a probe needs more, because a wasted probe is expensive.
 */
const LEAST_USERS = { plain: 2, probing: 3 };

export function schedule(block: Block): Schedule {
  return new Scheduler(block).place(block, 0);
}

function innerRoots(statement: Statement): Value[] {
  const roots: Value[][] = [];
  for (const block of statement.blocks) {
    forEachStatement(block, (inner) => roots.push(inner.args, ...inner.blocks.map(({ yields }) => yields)));
    roots.push(block.yields);
  }
  return roots.flat();
}

class Scheduler {
  /** The nesting depth of the innermost block that defines something the value depends on. */
  readonly #depths = new Map<Value, number>();
  readonly #probing = new Set<Value>();
  readonly #placed = new Set<Value>();
  readonly #isPlaced = (value: Value): boolean =>
    value.op === "const" || value.op === "bound" || this.#placed.has(value);

  constructor(block: Block) {
    if (block.body.some(({ blocks }) => blocks.length > 0)) this.#survey(block, 0);
  }

  place(block: Block, depth: number): Schedule {
    const wanted = this.#wanted(block, depth);
    const steps = block.body.map((statement): Step => {
      const values = [...this.#claim(statement.args), ...this.#claim(this.#usedAmong(statement, wanted))];
      return { values, statement, blocks: statement.blocks.map((inner) => this.place(inner, depth + 1)) };
    });
    const last = this.#claim(block.yields);
    for (const { values } of steps) this.#release(values);
    this.#release(last);
    return { block, steps, last };
  }

  readonly #isMeasured = (value: Value): boolean => value.op === "const" || this.#depths.has(value);
  readonly #measure = (value: Value): void => {
    let deepest = 0;
    let probes = value.op === "probe";
    for (const arg of value.args) {
      deepest = Math.max(deepest, this.#depthOf(arg));
      probes ||= this.#probing.has(arg);
    }
    this.#depths.set(value, deepest);
    if (probes) this.#probing.add(value);
  };

  #survey(block: Block, depth: number): void {
    const measure = (roots: readonly Value[]): void => walkValues(roots, this.#isMeasured, this.#measure);
    for (const param of block.params) this.#depths.set(param, depth);
    for (const statement of block.body) {
      measure(statement.args);
      for (const inner of statement.blocks) this.#survey(inner, depth + 1);
      for (const result of statement.results) this.#depths.set(result, depth);
    }
    measure(block.yields);
  }

  #depthOf(value: Value): number {
    return this.#depths.get(value) ?? 0;
  }

  /** Lists the values that the roots need and that have no place yet, and marks them as placed. */
  #claim(roots: readonly Value[], claimed: Value[] = []): Value[] {
    walkValues(roots, this.#isPlaced, (value) => {
      this.#placed.add(value);
      claimed.push(value);
    });
    return claimed;
  }

  #release(values: readonly Value[]): void {
    for (const value of values) this.#placed.delete(value);
  }

  /** The values that the block computes on every path, if each loop runs at least once. The caller must release them. */
  #claimCertain(block: Block, depth: number): Value[] {
    const certain = this.#claim(block.yields);
    for (const statement of block.body) this.#claim(statement.args, certain);
    for (const statement of block.body) {
      if (statement.blocks.length === 0) continue;
      // The shorter arm comes first. After an early exit it is empty, and the other need not be looked at.
      const [first, second] = statement.blocks.toSorted((a, b) => a.body.length - b.body.length);
      const values = this.#certainOutside(first, depth);
      const otherwise = second && values.length > 0 ? new Set(this.#certainOutside(second, depth)) : undefined;
      this.#claim(otherwise ? values.filter((value) => otherwise.has(value)) : values, certain);
    }
    return certain;
  }

  /** The values that an inner block computes on every path, and that depend on nothing which it defines. */
  #certainOutside(inner: Block, depth: number): Value[] {
    const values = this.#claimCertain(inner, depth + 1);
    this.#release(values);
    return values.filter((value) => this.#depthOf(value) <= depth);
  }

  /** The values that belong in this block rather than in those inside it. */
  #wanted(block: Block, depth: number): Set<Value> {
    const compound = block.body.filter((statement) => statement.blocks.length > 0);
    if (compound.length === 0) return new Set();
    const wanted = this.#claimCertain(block, depth);
    const users = new Map<Value, number>();
    for (const statement of compound.length > 1 ? compound : []) {
      const used = this.#claim(innerRoots(statement));
      this.#release(used);
      for (const value of used) {
        if (this.#depthOf(value) > depth) continue;
        const count = (users.get(value) ?? 0) + 1;
        users.set(value, count);
        if (count >= LEAST_USERS[this.#probing.has(value) ? "probing" : "plain"]) this.#claim([value], wanted);
      }
    }
    this.#release(wanted);
    return new Set(wanted);
  }

  /** Also deletes placed values from `wanted`, so that the time for a long block stays linear. */
  #areAllPlaced(wanted: Set<Value>): boolean {
    for (const value of wanted) {
      if (!this.#isPlaced(value)) return false;
      wanted.delete(value);
    }
    return true;
  }

  #usedAmong(statement: Statement, wanted: Set<Value>): Value[] {
    if (statement.blocks.length === 0 || this.#areAllPlaced(wanted)) return [];
    const used = this.#claim(innerRoots(statement));
    this.#release(used);
    return used.filter((value) => wanted.has(value));
  }
}
