// An idle step is what is left of `update` in empty space, if the strand stays active and has no effect.

import { Builder } from "../../ir/builder.ts";
import { type Block, literalOf, type Value, valuesOf } from "../../ir/code.ts";
import { isArithmetic } from "../../ir/instructions.ts";
import { type Program, STATUS } from "../../ir/program.ts";
import { chooseFusions } from "../emit/fusion.ts";
import type { Assumptions, Fact } from "./assumptions.ts";

/** A longer idle step would gain little over `update` itself. */
const MOST_COPIED = 250;
const PLAIN_OPS: ReadonlySet<Value["op"]> = new Set(["const", "global", "size", "transform", "placement", "inside"]);

/** Whether one of the status's choices keeps the strand active. */
export function mayBeActive(status: Value, assumed: Assumptions): boolean {
  const pending = new Set([assumed.resolve(status) as Value]);
  for (const value of pending) {
    if (literalOf(value) === STATUS.active) return true;
    for (const next of assumed.choiceOf(value)?.slice(1) ?? []) pending.add(assumed.resolve(next) as Value);
  }
  return false;
}

/** The conditions under which `update` takes an idle step, or nothing if it never does. */
export function conditionsForIdling(update: Block, inEmptySpace: Assumptions): Fact[] | undefined {
  const facts: Fact[] = [];
  let assumed = inEmptySpace;
  let room = MOST_COPIED;
  const require = (condition: Value, outcome: boolean): boolean => {
    const resolved = assumed.resolve(condition);
    if (typeof resolved === "boolean") return resolved === outcome;
    if (room-- <= 0) return false;
    if (resolved.op === "not") return require(resolved.args[0], !outcome);
    if (resolved.op === (outcome ? "and" : "or")) return resolved.args.every((arg) => require(arg, outcome));
    facts.push([resolved, outcome]);
    assumed = assumed.with([resolved, outcome]);
    return true;
  };
  /** Takes the only way that may lead to the goal. */
  const steer = (condition: Value, [yes, no]: readonly boolean[]): boolean =>
    yes === no ? yes : require(condition, yes);

  const makeActive = (status: Value): boolean => {
    const resolved = assumed.resolve(status) as Value;
    const choice = assumed.choiceOf(resolved);
    if (!choice) return literalOf(resolved) === STATUS.active;
    const [condition, yes, no] = choice;
    const ways = [mayBeActive(yes, assumed), mayBeActive(no, assumed)];
    if (ways[0] !== ways[1]) return steer(condition, ways) && makeActive(ways[0] ? yes : no);
    // Asking for the conditions of both arms asks for more than is needed, which is safe.
    return room-- > 0 && makeActive(yes) && makeActive(no);
  };

  const armsOf = (condition: Value, arms: readonly Block[]): readonly Block[] => {
    const outcome = assumed.resolve(condition);
    return typeof outcome === "boolean" ? [arms[outcome ? 0 : 1]] : arms;
  };
  const mayBeQuiet = ({ body }: Block): boolean =>
    body.every(({ op, args, blocks }) => op === "check" || (op === "if" && armsOf(args[0], blocks).some(mayBeQuiet)));
  const makeQuiet = ({ body }: Block): boolean =>
    body.every(({ op, args, blocks }) => {
      if (op !== "if") return op === "check" && require(args[0], true);
      return steer(args[0], blocks.map(mayBeQuiet)) && armsOf(args[0], blocks).every(makeQuiet);
    });

  return makeActive(update.yields[0]) && makeQuiet(update) ? facts : undefined;
}

/** Builds code whose multiplications are fused only where it says so. */
export class FusingBuilder extends Builder {
  /** As `chooseFusions` gives them. */
  readonly fusions = new Map<Value, number>();
  readonly #sums = new Map<string, Value>();
  readonly #products = new Set<Value>();

  /** A sum or difference, whose operand number `place` is the product of the factors. */
  fused(op: "add" | "sub", place: number, factors: readonly Value[], other: Value): Value {
    const key = `${op} ${place} ${factors.map(({ id }) => id)} ${other.id}`;
    const known = this.#sums.get(key);
    if (known) return known;
    const product = this.unique({ op: "mul" }, "real", factors);
    const sum = this.unique({ op }, "real", place === 0 ? [product, other] : [other, product]);
    this.#sums.set(key, sum);
    this.#products.add(product);
    this.fusions.set(sum, place);
    return sum;
  }

  /** A fused product has no variable of its own, so other code must use this equal of it. */
  unfused(value: Value): Value {
    return this.#products.has(value) ? this.mul(value.args[0], value.args[1]) : value;
  }
}

/** Copies values of `update` as straight code that rounds exactly as the original does. */
export class Copier {
  readonly #builder: FusingBuilder;
  readonly #assumed: Assumptions;
  readonly #fusions: ReadonlyMap<Value, number>;
  readonly #copies: Map<Value, Value | undefined>;
  #room = MOST_COPIED;

  /** `state` stands for the parameters of `update`. */
  constructor({ entries: { update } }: Program, builder: FusingBuilder, assumed: Assumptions, state: readonly Value[]) {
    this.#builder = builder;
    this.#assumed = assumed;
    this.#fusions = chooseFusions(update, valuesOf(update));
    this.#copies = new Map(update.params.map((param, at) => [param, state[at]]));
  }

  /** Gives nothing if a value needs a probe, a statement or too much code. */
  copy(originals: readonly Value[]): Value[] | undefined {
    const copies = originals.map((original) => {
      const value = this.#assumed.resolve(original);
      if (typeof value === "boolean") return this.#builder.constant(value);
      if (!this.#copies.has(value)) this.#copies.set(value, this.#room-- > 0 ? this.#make(value) : undefined);
      return this.#copies.get(value);
    });
    return copies.every((copy) => copy !== undefined) ? copies : undefined;
  }

  #make(value: Value): Value | undefined {
    const builder = this.#builder;
    const choice = this.#assumed.choiceOf(value);
    if (choice) {
      const parts = ["real", "int", "bool"].includes(value.type) ? this.copy(choice) : undefined;
      return parts && builder.select(parts[0], parts[1], parts[2]);
    }
    const place = this.#fusions.get(value);
    if (place !== undefined) {
      const parts = this.copy([value.args[1 - place], ...value.args[place].args]);
      return parts && builder.fused(value.op === "add" ? "add" : "sub", place, parts.slice(1), parts[0]);
    }
    const args = isArithmetic(value) || PLAIN_OPS.has(value.op) ? this.copy(value.args) : undefined;
    return args && builder.value(value, value.type, args);
  }
}
