// Exact derivatives of scalar code, by the chain rule down to the probes. Working on the shared graph of scalars,
// and not on field expressions, is what keeps high orders small.

import type { Builder } from "../../ir/builder.ts";
import { isLoop, loopHeaderLength, type Statement, type Value, walkValues } from "../../ir/code.ts";
import type { Scalars } from "./operands.ts";
import { Refusal } from "./refusal.ts";
import { type Slope, slopeOf } from "./slopes.ts";

/** Differentiates by the coordinates of one position. */
export class Differentiator {
  /** Fresh copies of the coordinates. No older value can depend on them, so the chain rule stops at any older value. */
  readonly variables: Scalars;
  readonly #builder: Builder;
  readonly #slopes: readonly Map<Value, Slope>[];
  readonly #origins = new Map<Value, { readonly of: Value; readonly axis: number }>();

  constructor(builder: Builder, position: Scalars) {
    this.#builder = builder;
    this.variables = position.map((coordinate) => builder.unique({ op: "variable" }, "real", [coordinate]));
    this.#slopes = this.variables.map((variable) => new Map([[variable, builder.constant(1)]]));
  }

  /** Mixed derivatives are always taken in rising order of axes, so equal ones are the same value. */
  partial(value: Value, axis: number): Value {
    const origin = this.#origins.get(value);
    if (origin && axis < origin.axis) return this.partial(this.partial(origin.of, axis), origin.axis);
    const slope = this.#slope(value, axis);
    if (slope && slope.id > value.id && !this.#origins.has(slope)) this.#origins.set(slope, { of: value, axis });
    return slope ?? this.#builder.constant(0);
  }

  #isEarlier(value: Value): boolean {
    return value.id < this.variables[0].id;
  }

  #slope(root: Value, axis: number): Slope {
    const slopes = this.#slopes[axis];
    walkValues(
      [root],
      (value) => this.#isEarlier(value) || value.type !== "real" || slopes.has(value),
      (value) => slopes.set(value, this.#derive(value, axis)),
    );
    return slopes.get(root);
  }

  #derive(value: Value, axis: number): Slope {
    const { op, args } = value;
    if (op === "bound") return this.#deriveBound(value, axis);
    if (op === "at" && this.#depends(args[0])) {
      throw new Refusal("cannot differentiate through a dynamic sequence; use a sequence of fixed length");
    }
    return slopeOf(
      this.#builder,
      value,
      args.map((arg) => this.#slopes[axis].get(arg)),
    );
  }

  /** Makes the branch or loop that gives the value give its derivative too. */
  #deriveBound(value: Value, axis: number): Slope {
    const b = this.#builder;
    const statement = b.definitions.get(value);
    if (!statement || statement.blocks.length === 0 || !this.#depends(value)) return undefined;
    const index = carriedIndex(statement, value);
    const slopeOrZero = (of: Value): Value => this.#slope(of, axis) ?? b.constant(0);
    const added = (): Value => {
      const bound = b.unique({ op: "bound" }, "real");
      b.definitions.set(bound, statement);
      return bound;
    };
    if (!isLoop(statement)) {
      const slopes = statement.blocks.map((arm) => slopeOrZero(arm.yields[index]));
      for (const [which, arm] of statement.blocks.entries()) arm.yields.push(slopes[which]);
      statement.results.push(added());
      return statement.results.at(-1);
    }
    const [{ params, yields }] = statement.blocks;
    const initial = slopeOrZero(statement.args[loopHeaderLength(statement) + index]);
    const [param, result] = [added(), added()];
    statement.args.push(initial);
    statement.results.push(result);
    params.push(param);
    this.#slopes[axis].set(params[index + 1], param).set(statement.results[index], result);
    // The next value's derivative may add more carried variables, so this one's place is taken first.
    const place = yields.push(param) - 1;
    yields[place] = slopeOrZero(yields[index + 1]);
    return value === params[index + 1] ? param : result;
  }

  /** Whether the position flows into the value, other than by steering control. */
  #depends(root: Value): boolean {
    const reached = new Set([root]);
    for (const value of reached) {
      if (this.variables.includes(value)) return true;
      if (this.#isEarlier(value) || !value.type.includes("real")) continue;
      for (const source of sourcesOf(value, this.#builder.definitions.get(value))) reached.add(source);
    }
    return false;
  }
}

/** Which of the statement's results the value is, or stands for inside a loop. */
function carriedIndex(statement: Statement, value: Value): number {
  return Math.max(statement.results.indexOf(value), statement.blocks[0].params.indexOf(value) - 1);
}

function sourcesOf(value: Value, statement: Statement | undefined): Scalars {
  if (!statement) return value.args;
  if (statement.blocks.length === 0) return statement.args;
  const index = carriedIndex(statement, value);
  if (!isLoop(statement)) return statement.blocks.map((arm) => arm.yields[index]);
  return [statement.args[loopHeaderLength(statement) + index], statement.blocks[0].yields[index + 1]];
}
