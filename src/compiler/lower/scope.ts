// The current value of each local and state variable, and how two paths through the code are joined.

import type { Builder } from "../../ir/builder.ts";
import { type Block, literalOf, typesOf, type Value } from "../../ir/code.ts";
import type { Variable } from "../typed.ts";
import { capturedBy, haveSameForm, type Operand, type Scalars, withCaptured } from "./operands.ts";
import { Refusal } from "./refusal.ts";
import type { Unit } from "./unit.ts";

/**
 * The IR has no early exits, so two hidden variables stand for them: `left` says whether the function or method has
 * ended, and `result` holds its value or status.
 */
export type Key = Variable | "left" | "result";

export class Scope {
  readonly unit: Unit;
  readonly builder: Builder;
  readonly depth: number;
  /** In the term of a reduction over strands: the state of the strand in question, by slot. */
  reduced?: readonly Scalars[];
  readonly #outer: Scope | undefined;
  readonly #values = new Map<Key, Operand>();

  constructor(unit: Unit, outer?: Scope) {
    this.unit = unit;
    this.builder = unit.builder;
    this.#outer = outer;
    this.depth = outer ? outer.depth + 1 : 0;
    this.reduced = outer?.reduced;
    if (!outer) this.left = this.builder.constant(false);
  }

  get left(): Value {
    return (this.get("left") as Scalars)[0];
  }

  set left(value: Value) {
    this.set("left", [value]);
  }

  inner(): Scope {
    return new Scope(this.unit, this);
  }

  find(key: Key): Operand | undefined {
    return this.#values.get(key) ?? this.#outer?.find(key);
  }

  get(key: Key): Operand {
    const operand = this.find(key);
    if (!operand) throw new Error(`${typeof key === "string" ? key : key.name} has no value`);
    return operand;
  }

  set(key: Key, operand: Operand): this {
    this.#values.set(key, operand);
    return this;
  }

  /** Lowers both arms of a branch and joins what they assign. What they declare is kept only on request. */
  fork(condition: Value, yes: (scope: Scope) => void, no: (scope: Scope) => void, keepDeclared = false): void {
    const known = literalOf(condition);
    if (known !== undefined) {
      (known ? yes : no)(this);
      return;
    }
    const arms = [this.inner(), this.inner()];
    const blocks = [yes, no].map((lower, index) =>
      this.builder.block([], () => {
        lower(arms[index]);
        return [];
      }),
    );
    const keys = [...new Set(arms.flatMap((arm) => [...arm.#values.keys()]))];
    const joins = keys
      .filter((key) => keepDeclared || key === "result" || this.find(key))
      .map((key) => ({ key, join: this.#join(arms[0].find(key), arms[1].find(key), blocks) }));
    const results = this.builder.statement({ op: "if" }, [condition], typesOf(blocks[0].yields), blocks);
    for (const { key, join } of joins) this.set(key, join(results));
  }

  /** Makes the blocks yield what differs, and gives a function from the branch's results to the joined operand. */
  #join(a: Operand | undefined, b: Operand | undefined, blocks: readonly Block[]): (results: Scalars) => Operand {
    const form = (a ?? b) as Operand;
    if (a && b && !haveSameForm(a, b)) {
      throw new Refusal("a function must return the same field, image or kernel on every path");
    }
    const [yes, no] = [a, b].map((operand) =>
      operand ? capturedBy(operand) : capturedBy(form).map(({ type }) => this.builder.zero(type)),
    );
    const sources = yes.map((value, index) => {
      if (value === no[index]) return value;
      blocks[0].yields.push(value);
      return blocks[1].yields.push(no[index]) - 1;
    });
    return (results) =>
      withCaptured(
        form,
        sources.map((source) => (typeof source === "number" ? results[source] : source)),
      );
  }
}
