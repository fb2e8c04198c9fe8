// The pure operations on scalars: their types and their meaning. None can fail, so they may be computed speculatively.

import type { Type, Value } from "./code.ts";
import type { ArithmeticOp, Literal } from "./instructions.ts";
import type { Precision } from "./program.ts";
import { erf, erfc } from "./special-functions.ts";

export interface Overload {
  readonly args: readonly Type[];
  readonly result: Type;
  /** The result before it is rounded or wrapped. */
  evaluate(args: readonly Literal[], precision: Precision): Literal;
}

/** How the compiler holds a constant of each type. */
interface Literals {
  bool: boolean;
  int: bigint;
  real: number;
  string: string;
}

function overload<T extends keyof Literals, R extends keyof Literals>(
  type: T,
  arity: number,
  result: R,
  compute: (a: Literals[T], b: Literals[T]) => Literals[R],
): Overload {
  return {
    args: Array<Type>(arity).fill(type),
    result,
    evaluate: ([a, b]) => compute(a as Literals[T], b as Literals[T]),
  };
}

const unary = (compute: (x: number) => number): Overload => overload("real", 1, "real", compute);
const binary = (compute: (a: number, b: number) => number): Overload => overload("real", 2, "real", compute);
const integer = (compute: (a: bigint, b: bigint) => bigint): Overload => overload("int", 2, "int", compute);
const lesser = <T>(a: T, b: T): T => (b < a ? b : a);
const greater = <T>(a: T, b: T): T => (a < b ? b : a);

function comparison(types: readonly (keyof Literals)[], holds: (a: Literal, b: Literal) => boolean): Overload[] {
  return types.map((type) => overload(type, 2, "bool", holds));
}

/** Square and multiply, in the one order that constants, expansions and the runtime all use. */
export function integerPower<T>(base: T, exponent: bigint, multiply: (a: T, b: T) => T): T | undefined {
  let result: T | undefined;
  let square = base;
  for (let rest = exponent < 0n ? -exponent : exponent; rest > 0n; rest >>= 1n) {
    if (rest & 1n) result = result === undefined ? square : multiply(result, square);
    if (rest > 1n) square = multiply(square, square);
  }
  return result;
}

function evaluatePower([base, exponent]: readonly Literal[], precision: Precision): number {
  const power = integerPower(Number(base), BigInt(exponent), (a, b) => fit(a * b, precision)) ?? 1;
  return BigInt(exponent) < 0n ? 1 / power : power;
}

/** Rounds toward zero. What lies beyond the ints goes to their ends, and NaN to 0. */
function evaluateInt([literal]: readonly Literal[], { intBits }: Precision): bigint {
  const real = Number(literal);
  const limit = 2n ** BigInt(intBits - 1);
  if (Math.abs(real) >= limit) return real > 0 ? limit - 1n : -limit;
  return BigInt(Math.trunc(real) || 0);
}

function scramble(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/** Mixes the low 32 bits of two ints, as `dd_int_hash` of `runtime/include/library.h` does. */
function hash(a: bigint, b: bigint): number {
  const [first, second] = [a, b].map((int) => Number(BigInt.asIntN(32, int)));
  return scramble(scramble((first + 0x9e3779b9) | 0) ^ second);
}

const OVERLOADS: Readonly<Record<ArithmeticOp, readonly Overload[]>> = {
  add: [integer((a, b) => a + b), binary((a, b) => a + b)],
  sub: [integer((a, b) => a - b), binary((a, b) => a - b)],
  mul: [integer((a, b) => a * b), binary((a, b) => a * b)],
  div: [integer((a, b) => (b === 0n ? 0n : a / b)), binary((a, b) => a / b)],
  rem: [integer((a, b) => (b === 0n ? 0n : a % b))],
  neg: [overload("int", 1, "int", (a) => -a), unary((a) => -a)],
  abs: [overload("int", 1, "int", (a) => (a < 0n ? -a : a)), unary(Math.abs)],
  min: [integer(lesser), binary(lesser)],
  max: [integer(greater), binary(greater)],
  lt: comparison(["int", "real"], (a, b) => a < b),
  le: comparison(["int", "real"], (a, b) => a <= b),
  eq: comparison(["bool", "int", "real", "string"], (a, b) => a === b),
  not: [overload("bool", 1, "bool", (a) => !a)],
  and: [overload("bool", 2, "bool", (a, b) => a && b)],
  or: [overload("bool", 2, "bool", (a, b) => a || b)],
  real: [overload("int", 1, "real", Number)],
  int: [{ args: ["real"], result: "int", evaluate: evaluateInt }],
  hash: [integer((a, b) => BigInt(hash(a, b)))],
  uniform: [overload("int", 2, "real", (a, b) => (hash(a, b) >>> 8) / 2 ** 24)],
  sqrt: [unary(Math.sqrt)],
  exp: [unary(Math.exp)],
  sin: [unary(Math.sin)],
  cos: [unary(Math.cos)],
  tan: [unary(Math.tan)],
  asin: [unary(Math.asin)],
  acos: [unary(Math.acos)],
  atan: [unary(Math.atan)],
  log: [unary(Math.log)],
  log2: [unary(Math.log2)],
  log10: [unary(Math.log10)],
  erf: [unary(erf)],
  erfc: [unary(erfc)],
  floor: [unary(Math.floor)],
  ceil: [unary(Math.ceil)],
  trunc: [unary(Math.trunc)],
  round: [unary((x) => (x < 0 ? -Math.round(-x) : Math.round(x)))],
  atan2: [binary(Math.atan2)],
  // C gives 1 in these two cases, and JavaScript NaN.
  pow: [binary((x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y))],
  fmod: [binary((x, y) => x % y)],
  powi: [{ args: ["real", "int"], result: "real", evaluate: evaluatePower }],
};

export function overloadOf(op: ArithmeticOp, args: readonly Value[]): Overload | undefined {
  for (const form of OVERLOADS[op]) {
    // No operation has more than two operands.
    if (form.args.length === args.length && form.args[0] === args[0].type && form.args[1] === args[1]?.type)
      return form;
  }
  return undefined;
}

/** Rounds a real, or wraps an int, to the program's precision. */
export function fit<T extends Literal>(literal: T, precision: Precision): T {
  if (typeof literal === "bigint") return BigInt.asIntN(precision.intBits, literal) as T;
  return typeof literal === "number" && precision.realBits === 32 ? (Math.fround(literal) as T) : literal;
}
