// Runs code that needs nothing from outside, which is how the compiler finds the values of constants.

import { type Block, elementOf, type Statement, type Value, walkValues } from "./code.ts";
import { type Fault, isArithmetic, type Literal } from "./instructions.ts";
import { fit, type Overload, overloadOf } from "./operations.ts";
import type { Precision } from "./program.ts";

/** A scalar, or the scalars of a dynamic sequence: the first `size` of `store`, which longer sequences may share. */
type Datum = Literal | { readonly store: Literal[]; readonly size: number };
type Sequence = Exclude<Datum, Literal>;
type Frame = { readonly values: Map<Value, Datum>; readonly outer?: Frame };

const NOT_CONSTANT = "it is known only when the program runs";
const MAX_STEPS = 2_000_000;
const FAULTS: Readonly<Record<Fault, string>> = {
  index: "an index is out of range",
  division: "an int is divided by zero",
};

/** The code has no value. The message completes "cannot work out this constant: ...". */
export class EvaluationError extends Error {}

/** All the scalars that the block yields, those of sequences included. */
export function interpret(block: Block, precision: Precision): Literal[] {
  return new Interpreter(precision).run(block, []).flatMap(scalarsOf);
}

function scalarsOf(datum: Datum): Literal[] {
  return typeof datum === "object" ? datum.store.slice(0, datum.size) : [datum];
}

function extended({ store, size }: Sequence, more: readonly Literal[]): Sequence {
  const grown = store.length === size ? store : store.slice(0, size);
  for (const scalar of more) grown.push(scalar);
  return { store: grown, size: grown.length };
}

function lookUp(value: Value, frame: Frame | undefined): Datum | undefined {
  if (value.op === "const") return value.literal;
  return frame && (frame.values.get(value) ?? lookUp(value, frame.outer));
}

class Interpreter {
  readonly #precision: Precision;
  #steps = 0;

  constructor(precision: Precision) {
    this.#precision = precision;
  }

  run(block: Block, args: readonly Datum[], outer?: Frame): Datum[] {
    const frame = { values: new Map(block.params.map((param, index) => [param, args[index]])), outer };
    for (const statement of block.body) {
      const results = this.#execute(statement, this.#evaluate(statement.args, frame), frame);
      for (const [index, result] of statement.results.entries()) frame.values.set(result, results[index]);
    }
    return this.#evaluate(block.yields, frame);
  }

  #spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw new EvaluationError(`it takes more than ${MAX_STEPS} steps`);
  }

  #execute(statement: Statement, args: readonly Datum[], frame: Frame): readonly Datum[] {
    this.#spend(1);
    const { blocks } = statement;
    switch (statement.op) {
      case "if":
        return this.run(blocks[args[0] ? 0 : 1], [], frame);
      case "for": {
        let carried = args.slice(2);
        let goesOn: Datum = true;
        for (let index = args[0] as bigint; goesOn && index <= (args[1] as bigint); index++) {
          this.#spend(1);
          [goesOn, ...carried] = this.run(blocks[0], [index, ...carried], frame);
        }
        return carried;
      }
      case "check":
        if (!args[0]) throw new EvaluationError(FAULTS[statement.fault]);
        return [];
      case "append":
      case "concat": {
        const more = args.slice(1).flatMap(scalarsOf);
        this.#spend(more.length);
        return [extended(args[0] as Sequence, more)];
      }
      case "sphere":
      case "call":
      case "print":
      case "get":
      case "set":
      case "smooth":
      case "new":
      case "count":
      case "reduce":
      case "stabilize":
      case "die":
        throw new EvaluationError(NOT_CONSTANT);
    }
  }

  #evaluate(roots: readonly Value[], frame: Frame): Datum[] {
    const known = (value: Value): Datum => lookUp(value, frame) as Datum;
    walkValues(
      roots,
      (value) => lookUp(value, frame) !== undefined,
      (value) => frame.values.set(value, this.#compute(value, value.args.map(known))),
    );
    return roots.map(known);
  }

  #compute(value: Value, args: readonly Datum[]): Datum {
    this.#spend(1);
    if (isArithmetic(value)) {
      const overload = overloadOf(value.op, value.args) as Overload;
      return fit(overload.evaluate(args as Literal[], this.#precision), this.#precision);
    }
    switch (value.op) {
      case "const":
        return value.literal;
      case "select":
        return args[args[0] ? 1 : 2];
      case "pick":
        return args[1 + Number(args[0])];
      case "empty":
        return { store: [], size: 0 };
      case "length":
        return BigInt((args[0] as Sequence).size / elementOf(value.args[0].type).width);
      case "at":
        return (args[0] as Sequence).store[Number(args[1]) * elementOf(value.args[0].type).width + value.part];
      case "bound":
      case "variable":
      case "nobody":
      case "global":
      case "neighbour":
      case "size":
      case "transform":
      case "placement":
      case "inside":
      case "probe":
        throw new EvaluationError(NOT_CONSTANT);
    }
  }
}
