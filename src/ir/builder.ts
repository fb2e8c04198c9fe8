// Makes IR code. Equal pure values are made once, which is all the value numbering that the compiler needs.

import { attributesOf } from "./attributes.ts";
import { type Block, isSequence, literalOf, type Statement, type Type, typesOf, type Value } from "./code.ts";
import { type Action, type ArithmeticOp, isArithmetic, type Literal, type Operation } from "./instructions.ts";
import { fit, overloadOf } from "./operations.ts";
import type { Precision } from "./program.ts";

/** Gives a simpler equal of the operation, if it knows one. */
export type Simplifier = (builder: Builder, op: Operation["op"], args: readonly Value[]) => Value | undefined;

const VALUES_PER_CHECK = 4096;
const NONE: readonly never[] = [];
const ZEROS: Readonly<Record<string, Literal>> = { bool: false, int: 0n, real: 0, string: "" };

function typeOfLiteral(literal: Literal): Type {
  if (typeof literal === "boolean") return "bool";
  if (typeof literal === "bigint") return "int";
  return typeof literal === "number" ? "real" : "string";
}

function areSame(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

function mix(hash: number, part: number): number {
  return Math.imul(hash ^ (hash >>> 15) ^ part, 0x2c1b3c6d) >>> 3;
}

/** The hash has 29 bits, so that V8 can use it as a key without allocating a number. */
function hashOf(op: string, args: readonly Value[], attributes: readonly unknown[]): number {
  let hash = mix(op.charCodeAt(0), op.length << 8);
  for (let index = 0; index < args.length; index++) hash = mix(hash, args[index].id);
  for (const attribute of attributes) hash = mix(hash, typeof attribute === "number" ? attribute : 0);
  return hash;
}

export class Builder {
  /** The source line that new code is given. */
  line = 0;
  /** The statement that gives each result, or whose block has each parameter. */
  readonly definitions = new Map<Value, Statement>();
  /** Called now and then as values are made, so that it can stop code that grows too large. */
  checkSize?: () => void;
  readonly precision: Precision;
  readonly #simplify: Simplifier | undefined;
  readonly #values = new Map<number, Value>();
  readonly #constants = new Map<unknown, Value>();
  #nextId = 0;
  #body: Statement[] = [];

  constructor(precision: Precision, simplify?: Simplifier) {
    this.precision = precision;
    this.#simplify = simplify;
  }

  /** The number of values made so far, which is the id of the next. */
  get size(): number {
    return this.#nextId;
  }

  constant(literal: Literal): Value {
    const exact = fit(literal, this.precision);
    // A Map treats -0 and 0 as one key, so -0 gets a key of its own.
    const key = Object.is(exact, -0) ? NONE : exact;
    let value = this.#constants.get(key);
    if (!value) {
      value = this.unique({ op: "const", literal: exact }, typeOfLiteral(exact));
      this.#constants.set(key, value);
    }
    return value;
  }

  int(value: number): Value {
    return this.constant(BigInt(value));
  }

  /** Some value of the type, for a place that is never read. */
  zero(type: Type): Value {
    if (isSequence(type)) return this.value({ op: "empty" }, type);
    return type === "strand" ? this.value({ op: "nobody" }, type) : this.constant(ZEROS[type]);
  }

  /** A value that equals no other, however it is made. */
  unique(operation: Operation, type: Type, args: readonly Value[] = NONE): Value {
    const id = this.#nextId++;
    if (id % VALUES_PER_CHECK === 0) this.checkSize?.();
    const { line } = this;
    // Nearly all values take one of the first three forms. V8 builds those several times faster than a spread.
    if (isArithmetic(operation)) return { op: operation.op, id, type, args, line };
    if (operation.op === "bound" || operation.op === "select") return { op: operation.op, id, type, args, line };
    if (operation.op === "const") return { op: "const", id, type, args, line, literal: operation.literal };
    return { ...operation, id, type, args, line };
  }

  /** The operation may be another value, whose own type and operands are then ignored. */
  value(operation: Operation, type: Type, args: readonly Value[] = NONE): Value {
    if (operation.op === "const") return this.constant(operation.literal);
    const { op } = operation;
    const simpler = this.#simplify?.(this, op, args);
    if (simpler) return simpler;
    const attributes = attributesOf(operation);
    // Equal values have the same hash, so the first free place from there on ends the search.
    let place = hashOf(op, args, attributes);
    for (let known = this.#values.get(place); known; known = this.#values.get(++place)) {
      const isAlike = known.op === op && known.type === type && areSame(known.args, args);
      if (isAlike && areSame(attributesOf(known), attributes)) return known;
    }
    const value = this.unique(operation, type, args);
    this.#values.set(place, value);
    return value;
  }

  /** Arithmetic, whose type follows from its operands. */
  op(op: ArithmeticOp, ...args: Value[]): Value {
    const overload = overloadOf(op, args);
    if (!overload) throw new Error(`there is no ${op} of ${typesOf(args).join(" and ")}`);
    return this.value({ op }, overload.result, args);
  }

  add(a: Value, b: Value): Value {
    return this.op("add", a, b);
  }

  sub(a: Value, b: Value): Value {
    return this.op("sub", a, b);
  }

  mul(a: Value, b: Value): Value {
    return this.op("mul", a, b);
  }

  div(a: Value, b: Value): Value {
    return this.op("div", a, b);
  }

  select(condition: Value, yes: Value, no: Value): Value {
    return this.value({ op: "select" }, yes.type, [condition, yes, no]);
  }

  /** Adds a statement to the block that is being built, and gives its results. */
  statement(
    action: Action,
    args: readonly Value[] = NONE,
    resultTypes: readonly Type[] = NONE,
    blocks: Block[] = [],
  ): Value[] {
    const results = resultTypes.map((type) => this.unique({ op: "bound" }, type));
    const statement: Statement = { ...action, args: [...args], results, blocks, line: this.line };
    for (const result of results) this.definitions.set(result, statement);
    for (const block of blocks) for (const param of block.params) this.definitions.set(param, statement);
    this.#body.push(statement);
    return [...results];
  }

  /** Collects the statements that `fill` adds. It returns what the block yields. */
  block(paramTypes: readonly Type[], fill: (params: Value[]) => readonly Value[]): Block {
    const outer = this.#body;
    const line = this.line;
    const params = paramTypes.map((type) => this.unique({ op: "bound" }, type));
    const body: Statement[] = [];
    this.#body = body;
    const yields = [...fill([...params])];
    this.#body = outer;
    this.line = line;
    return { params, body, yields };
  }

  /** Runs one of two pieces of code, and gives what that one gives. */
  branch(condition: Value, yes: () => readonly Value[], no: () => readonly Value[]): readonly Value[] {
    const known = literalOf(condition);
    if (known !== undefined) return known ? yes() : no();
    const blocks = [this.block(NONE, yes), this.block(NONE, no)];
    return this.statement({ op: "if" }, [condition], typesOf(blocks[0].yields), blocks);
  }
}
