// Exact derivatives of scalar code, by the chain rule down to the probes. Working on the shared graph of scalars,
// and not on field expressions, is what keeps high orders small.

import type { Builder } from "../../ir/builder.ts";
import { isLoop, loopHeaderLength, type Statement, type Value, walkValues } from "../../ir/code.ts";
import { probeAttributes, probeOf } from "../../ir/operations.ts";
import type { Scalars } from "./operands.ts";
import { Refusal } from "./refusal.ts";
import { reciprocal, sum } from "./tensors.ts";

/** Absent where the derivative is zero by construction, so that it cannot meet an infinity and become NaN. */
type Slope = Value | undefined;

/** The derivative of an operation by each operand. `y` is its result. */
type Rule = (b: Builder, y: Value, ...args: Value[]) => Slope[];

const neg = (b: Builder, x: Value): Value => b.op("neg", x);
const arcSlope = (b: Builder, x: Value): Value => reciprocal(b, b.op("sqrt", b.sub(b.constant(1), b.mul(x, x))));
const bell = (b: Builder, x: Value): Value =>
  b.mul(b.constant(2 / Math.sqrt(Math.PI)), b.op("exp", neg(b, b.mul(x, x))));

const RULES: Readonly<Record<string, Rule>> = {
  mul: (_b, _y, u, v) => [v, u],
  div: (b, y, _u, v) => [reciprocal(b, v), neg(b, b.mul(y, reciprocal(b, v)))],
  abs: (b, y, x) => {
    const zero = b.constant(0);
    return [
      b.select(b.op("lt", x, zero), b.constant(-1), b.select(b.op("lt", zero, x), b.constant(1), b.mul(y, zero))),
    ];
  },
  sqrt: (b, y) => [b.mul(b.constant(0.5), reciprocal(b, y))],
  exp: (_b, y) => [y],
  sin: (b, _y, x) => [b.op("cos", x)],
  cos: (b, _y, x) => [neg(b, b.op("sin", x))],
  tan: (b, y) => [b.add(b.constant(1), b.mul(y, y))],
  asin: (b, _y, x) => [arcSlope(b, x)],
  acos: (b, _y, x) => [neg(b, arcSlope(b, x))],
  atan: (b, _y, x) => [reciprocal(b, b.add(b.constant(1), b.mul(x, x)))],
  log: (b, _y, x) => [reciprocal(b, x)],
  log2: (b, _y, x) => [b.div(b.constant(Math.LOG2E), x)],
  log10: (b, _y, x) => [b.div(b.constant(Math.LOG10E), x)],
  erf: (b, _y, x) => [bell(b, x)],
  erfc: (b, _y, x) => [neg(b, bell(b, x))],
  atan2: (b, _y, rise, run) => {
    const squared = b.add(b.mul(rise, rise), b.mul(run, run));
    return [b.div(run, squared), neg(b, b.div(rise, squared))];
  },
  pow: (b, y, x, n) => {
    const zero = b.constant(0);
    const lowered = b.mul(n, b.op("pow", x, b.sub(n, b.constant(1))));
    return [b.select(b.op("eq", n, zero), zero, lowered), b.mul(y, b.op("log", x))];
  },
  powi: (b, _y, x, n) => {
    const lowered = b.mul(b.op("real", n), b.op("powi", x, b.sub(n, b.int(1))));
    return [b.select(b.op("eq", n, b.int(0)), b.constant(0), lowered)];
  },
  fmod: (b, _y, u, v) => [b.constant(1), neg(b, b.op("trunc", b.div(u, v)))],
  floor: () => [],
  ceil: () => [],
  trunc: () => [],
  round: () => [],
  probe: (b, y, ...args) => {
    const probe = probeOf(y);
    const slopes = probe.orders.map((order, axis) =>
      b.value("probe", "real", args, probeAttributes({ ...probe, orders: probe.orders.with(axis, order + 1) })),
    );
    if (probe.border !== "constant") return slopes;
    const filled = (fill: number): Value => b.value("probe", "real", args.with(-1, b.constant(fill)), y.attrs);
    return [...slopes, b.sub(filled(1), filled(0))];
  },
};

/** Differentiates by the coordinates of one position. */
export class Differentiator {
  /** Fresh copies of the position, so that nothing made earlier depends on them. */
  readonly variables: Scalars;
  readonly #builder: Builder;
  readonly #slopes: readonly Map<Value, Slope>[];
  readonly #origins = new Map<Value, { readonly of: Value; readonly axis: number }>();

  constructor(builder: Builder, position: Scalars) {
    this.#builder = builder;
    this.variables = position.map((coordinate) => builder.unique("variable", "real", [coordinate]));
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
    const b = this.#builder;
    const { op, args } = value;
    if (op === "bound") return this.#deriveBound(value, axis);
    if (op === "at" && this.#depends(args[0])) {
      throw new Refusal("cannot differentiate through a dynamic sequence; use a sequence of fixed length");
    }
    const slopes = args.map((arg) => this.#slopes[axis].get(arg));
    if (slopes.every((slope) => slope === undefined)) return undefined;
    const [first, second] = slopes;
    const dense = slopes.map((slope) => slope ?? b.constant(0));
    switch (op) {
      case "variable":
        return first;
      case "neg":
        return neg(b, dense[0]);
      case "add":
        return first && second ? b.add(first, second) : (first ?? second);
      case "sub":
        return second ? (first ? b.sub(first, second) : neg(b, second)) : first;
      case "min":
        return b.select(b.op("lt", args[1], args[0]), dense[1], dense[0]);
      case "max":
        return b.select(b.op("lt", args[0], args[1]), dense[1], dense[0]);
      case "select":
      case "pick":
        return b.value(op, "real", dense.with(0, args[0]));
    }
    const terms = RULES[op](b, value, ...args).flatMap((factor, index) => {
      const slope = slopes[index];
      return factor && slope ? b.mul(factor, slope) : [];
    });
    return terms.length > 0 ? sum(b, terms) : undefined;
  }

  /** Makes the branch or loop that gives the value give its derivative too. */
  #deriveBound(value: Value, axis: number): Slope {
    const b = this.#builder;
    const statement = b.definitions.get(value);
    if (!statement || statement.blocks.length === 0 || !this.#depends(value)) return undefined;
    const index = carriedIndex(statement, value);
    const slopeOf = (of: Value): Value => this.#slope(of, axis) ?? b.constant(0);
    const added = (): Value => {
      const bound = b.unique("bound", "real");
      b.definitions.set(bound, statement);
      return bound;
    };
    if (!isLoop(statement)) {
      const slopes = statement.blocks.map((arm) => slopeOf(arm.yields[index]));
      for (const [which, arm] of statement.blocks.entries()) arm.yields.push(slopes[which]);
      statement.results.push(added());
      return statement.results.at(-1);
    }
    const [{ params, yields }] = statement.blocks;
    const initial = slopeOf(statement.args[loopHeaderLength(statement) + index]);
    const [param, result] = [added(), added()];
    statement.args.push(initial);
    statement.results.push(result);
    params.push(param);
    this.#slopes[axis].set(params[index + 1], param).set(statement.results[index], result);
    // The next value's derivative may add more carried variables, so this one's place is taken first.
    const place = yields.push(param) - 1;
    yields[place] = slopeOf(yields[index + 1]);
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
