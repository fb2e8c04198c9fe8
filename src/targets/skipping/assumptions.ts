// What follows, in one function, from some of its conditions having known outcomes.

import { type Block, forEachStatement, literalOf, type Value } from "../../ir/code.ts";

/** A condition, and how it turns out. */
export type Fact = readonly [condition: Value, outcome: boolean];

/** A value that is one of two others: a `select`, or a result of an `if`. */
export type Choice = readonly [condition: Value, yes: Value, no: Value];

/** The choices that the results of the function's `if` statements stand for. */
export function branchResults(root: Block): Map<Value, Choice> {
  const choices = new Map<Value, Choice>();
  forEachStatement(root, ({ op, args, results, blocks }) => {
    if (op !== "if") return;
    for (const [at, result] of results.entries())
      choices.set(result, [args[0], blocks[0].yields[at], blocks[1].yields[at]]);
  });
  return choices;
}

/** `branches` are the `branchResults` of the value's function. */
export function choiceOf(branches: ReadonlyMap<Value, Choice>, value: Value): Choice | undefined {
  return value.op === "select" ? [value.args[0], value.args[1], value.args[2]] : branches.get(value);
}

/** A fact, or a value and another that it turns out to equal. */
type Known = readonly [Value, Value | boolean];

export class Assumptions {
  /** The conditions whose assumed outcomes some answer has relied on. */
  readonly consulted: Set<Value>;
  readonly #branches: ReadonlyMap<Value, Choice>;
  readonly #facts: ReadonlyMap<Value, Value | boolean>;
  readonly #resolved = new Map<Value, Value | boolean>();

  constructor(branches: ReadonlyMap<Value, Choice>, facts: Iterable<Known>, consulted = new Set<Value>()) {
    this.#branches = branches;
    this.#facts = new Map(facts);
    this.consulted = consulted;
  }

  with(fact: Fact): Assumptions {
    return new Assumptions(this.#branches, [...this.#facts, fact], this.consulted);
  }

  choiceOf(value: Value): Choice | undefined {
    return choiceOf(this.#branches, value);
  }

  /** The outcome of a condition if it is known, and otherwise the simplest value that equals this one. */
  resolve(value: Value): Value | boolean {
    const resolved = this.#resolved.get(value) ?? this.#simplify(value);
    this.#resolved.set(value, resolved);
    return resolved;
  }

  /** Whether the function's effects or yields may still depend on the value. */
  needs(root: Block, wanted: Value): boolean {
    const pending = [...root.yields];
    const blocks = [root];
    for (const { body } of blocks) {
      for (const { op, args, blocks: inner } of body) {
        const outcome = op === "if" ? this.resolve(args[0]) : undefined;
        blocks.push(...(typeof outcome === "boolean" ? [inner[outcome ? 0 : 1]] : inner));
        pending.push(...args, ...(op === "if" ? [] : inner.flatMap(({ yields }) => yields)));
      }
    }
    const needed = new Set<Value>();
    for (const value of pending) {
      const resolved = this.resolve(value);
      if (typeof resolved === "boolean" || needed.has(resolved)) continue;
      needed.add(resolved);
      pending.push(...(this.choiceOf(resolved) ?? resolved.args));
    }
    return needed.has(wanted);
  }

  #simplify(value: Value): Value | boolean {
    const literal = literalOf(value);
    if (typeof literal === "boolean") return literal;
    const assumed = this.#facts.get(value);
    if (assumed !== undefined) {
      this.consulted.add(value);
      return typeof assumed === "boolean" ? assumed : this.resolve(assumed);
    }
    const choice = this.choiceOf(value);
    if (choice) {
      const [condition, yes, no] = choice;
      const outcome = this.resolve(condition);
      if (typeof outcome === "boolean") return this.resolve(outcome ? yes : no);
      return this.resolve(yes) === this.resolve(no) ? this.resolve(yes) : value;
    }
    if (value.op === "not") {
      const operand = this.resolve(value.args[0]);
      return typeof operand === "boolean" ? !operand : value;
    }
    if (value.op === "lt" || value.op === "le") {
      const [left, right] = value.args.map((arg) => literalOf(this.resolve(arg) as Value));
      return left === undefined || right === undefined ? value : value.op === "lt" ? left < right : left <= right;
    }
    if (value.op !== "and" && value.op !== "or") return value;
    const decisive = value.op === "or";
    const [left, right] = value.args.map((arg) => this.resolve(arg));
    if (left === decisive || right === decisive) return decisive;
    return left === !decisive ? right : right === !decisive ? left : value;
  }
}
