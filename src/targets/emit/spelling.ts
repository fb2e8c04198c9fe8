// How the IR's types, constants and operations are written in C. `runtime/include/` defines the names.

import { isSequence, type Type, type ValueOf } from "../../ir/code.ts";
import type { ArithmeticOp } from "../../ir/instructions.ts";
import type { Precision } from "../../ir/program.ts";
import type { Mode } from "./text.ts";

/** The type in memory. */
export function storedType(type: Type): string {
  return isSequence(type) ? "dd_seq" : `dd_${type}`;
}

/** The type of a variable. */
export function valueType(type: Type): string {
  return type === "bool" ? "dd_truth" : storedType(type);
}

export function realLiteral(value: number, { realBits }: Precision): string {
  const real = realBits === 32 ? Math.fround(value) : value;
  if (Number.isNaN(real)) return "DD_NAN";
  if (real < 0 || Object.is(real, -0)) return `(-${realLiteral(-real, { realBits } as Precision)})`;
  if (real === Infinity) return "DD_INFINITY";
  const digits = String(realBits === 32 ? shortestSingle(real) : real);
  return `${digits}${/[.e]/.test(digits) ? "" : ".0"}${realBits === 32 ? "f" : ""}`;
}

function shortestSingle(real: number): number {
  const short = Number(real.toPrecision(6));
  return Math.fround(short) === real ? short : Number(real.toPrecision(9));
}

export function intLiteral(value: bigint, { intBits }: Precision): string {
  const suffix = intBits === 64 ? "L" : "";
  if (value >= 0n) return `${value}${suffix}`;
  return value === -(1n << BigInt(intBits - 1)) ? `(${value + 1n}${suffix} - 1)` : `(${value}${suffix})`;
}

const INFIX: Readonly<Partial<Record<ArithmeticOp, string>>> = {
  add: "+",
  sub: "-",
  mul: "*",
  div: "/",
  lt: "<",
  le: "<=",
  eq: "==",
  and: "&",
  or: "|",
};

/** Whether the operation is a C operator. Arithmetic on ints is not, since it must wrap. */
export function isInfix({ op, type }: ValueOf<ArithmeticOp>): boolean {
  return INFIX[op] !== undefined && type !== "int";
}

/** Arithmetic, given its operands' text. */
export function arithmetic(value: ValueOf<ArithmeticOp>, args: readonly string[]): string {
  const { op, type } = value;
  if (isInfix(value)) return `${args[0]} ${INFIX[op]} ${args[1]}`;
  if (op === "not") return `!${args[0]}`;
  if (op === "real" || op === "int") return `dd_to_${op}(${args[0]})`;
  if (op === "neg" && type === "real") return `-${args[0]}`;
  return `dd_${type === "int" ? "int_" : ""}${op}(${args.join(", ")})`;
}

/** The operands are the condition, the value where it holds, and the value where it does not. */
export function selection(type: Type, ...operands: readonly string[]): string {
  return `DD_SELECT${isSequence(type) || type === "strand" ? "_WHOLE" : ""}(${operands.join(", ")})`;
}

export function globalMember(slot: number, part: number): string {
  return `g->g${slot}[${part}]`;
}

export function samples(image: number): string {
  return `g->images[${image}].data`;
}

/** A scalar as the mode's variables hold it. */
export function widened(scalar: string, type: Type, mode: Mode): string {
  return mode === "lanes" ? `dd_each_${type}(${scalar})` : scalar;
}

/** The parameters that every function of strand code begins with. */
export function contextParameters(mode: Mode): string {
  return `dd_context *cx, DD_GLOBALS_SPACE const dd_globals *g${mode === "lanes" ? ", dd_truth running" : ""}`;
}

/** In lanes, the further argument that says which of them are running. */
export function maskArgument({ mode, mask }: { readonly mode: Mode; readonly mask: string }): string {
  return mode === "lanes" ? `, ${mask}` : "";
}
