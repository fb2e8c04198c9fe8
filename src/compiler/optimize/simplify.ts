// Constant folding, and the identities that hold for every operand: NaN, infinities and negative zero included.

import type { Builder, Simplifier } from "../../ir/builder.ts";
import { literalOf, type Value } from "../../ir/code.ts";
import { isArithmeticOp, type Operation } from "../../ir/instructions.ts";
import { integerPower, overloadOf } from "../../ir/operations.ts";

type Identity = (b: Builder, ...args: Value[]) => Value | undefined;

/** Tells 0 from -0, and takes an int for the real of the same size. */
function is(value: Value, wanted: number | boolean): boolean {
  const literal = literalOf(value);
  return typeof literal === "bigint" ? Number(literal) === wanted : Object.is(literal, wanted);
}

/** For a commutative operation: tries the identity with the operands in both orders. */
function eitherWay(identity: (b: Builder, x: Value, y: Value) => Value | undefined): Identity {
  return (b, x, y) => identity(b, x, y) ?? identity(b, y, x);
}

function exactReciprocal(divisor: Value): number | undefined {
  const literal = literalOf(divisor);
  if (typeof literal !== "number") return undefined;
  const exponent = Math.round(Math.log2(Math.abs(literal)));
  return Math.abs(exponent) < 100 && 2 ** exponent === Math.abs(literal) ? 1 / literal : undefined;
}

const IDENTITIES: Readonly<Partial<Record<Operation["op"], Identity>>> = {
  add: eitherWay((b, x, y) => {
    if (is(y, y.type === "int" ? 0 : -0)) return x;
    return y.op === "neg" ? b.sub(x, y.args[0]) : undefined;
  }),
  sub: (b, x, y) => {
    if (is(y, 0)) return x;
    return y.op === "neg" ? b.add(x, y.args[0]) : undefined;
  },
  mul: eitherWay((b, x, y) => {
    if (is(y, 1)) return x;
    if (is(y, -1)) return b.op("neg", x);
    return y.type === "int" && is(y, 0) ? y : undefined;
  }),
  div: (b, x, y) => {
    const factor = exactReciprocal(y);
    return factor === undefined ? undefined : b.mul(x, b.constant(factor));
  },
  neg: (_b, x) => (x.op === "neg" ? x.args[0] : undefined),
  eq: (b, x, y) => (x === y && x.type !== "real" ? b.constant(true) : undefined),
  not: (_b, x) => (x.op === "not" ? x.args[0] : undefined),
  and: eitherWay((_b, x, y) => (x === y || is(y, true) || is(x, false) ? x : undefined)),
  or: eitherWay((_b, x, y) => (x === y || is(y, false) || is(x, true) ? x : undefined)),
  pow: (b, x, y) => (is(y, 2) ? b.mul(x, x) : undefined),
  powi: (b, x, y) => {
    const exponent = literalOf(y);
    if (typeof exponent !== "bigint") return undefined;
    const power = integerPower(x, exponent, (left, right) => b.mul(left, right)) ?? b.constant(1);
    return exponent < 0n ? b.div(b.constant(1), power) : power;
  },
  length: (b, sequence) => (sequence.op === "empty" ? b.int(0) : undefined),
  select: (b, condition, yes, no) => {
    if (is(condition, true) || yes === no) return yes;
    if (is(condition, false)) return no;
    if (condition.op === "not") return b.select(condition.args[0], no, yes);
    if (is(no, false)) return b.op("and", condition, yes);
    if (is(yes, true)) return b.op("or", condition, no);
    if (is(yes, false)) return b.op("and", b.op("not", condition), no);
    return is(no, true) ? b.op("or", b.op("not", condition), yes) : undefined;
  },
  pick: (_b, index, ...choices) => {
    const known = literalOf(index);
    if (known !== undefined) return choices[Number(known)] ?? choices[0];
    return choices.every((choice) => choice === choices[0]) ? choices[0] : undefined;
  },
};

export const simplify: Simplifier = (builder, op, args) => {
  if (args.length === 0) return undefined;
  const overload = args.every((arg) => arg.op === "const") && isArithmeticOp(op) ? overloadOf(op, args) : undefined;
  if (!overload) return IDENTITIES[op]?.(builder, ...args);
  const literals = args.flatMap((arg) => literalOf(arg) ?? []);
  return builder.constant(overload.evaluate(literals, builder.precision));
};
