// Everything that IR code can do, as typed unions. `docs/ir.md` gives each its meaning and its operands.
// A switch over one of these unions names every case, so that a new one does not compile until all passes handle it.

import type { Border, Kernel } from "./kernels.ts";

/** The constants of the four value types: bool, int, real and string. */
export type Literal = boolean | bigint | number | string;

export const FAULTS = ["index", "division"] as const;
export const STRAND_SETS = ["active", "stable", "all"] as const;
export const REDUCTIONS = ["sum", "product", "min", "max"] as const;

export type Fault = (typeof FAULTS)[number];
export type StrandSet = (typeof STRAND_SETS)[number];
export type Reduction = (typeof REDUCTIONS)[number];

// biome-ignore format: one line for each family
const ARITHMETIC = [
  "add", "sub", "mul", "div", "rem", "neg", "abs", "min", "max", "real", "int", "powi",
  "lt", "le", "eq", "not", "and", "or",
  "sqrt", "exp", "log", "log2", "log10", "pow", "fmod", "erf", "erfc", "floor", "ceil", "trunc", "round",
  "sin", "cos", "tan", "asin", "acos", "atan", "atan2",
  "hash", "uniform",
] as const;
const ARITHMETIC_NAMES: ReadonlySet<string> = new Set(ARITHMETIC);

/** The functions of scalars alone. `operations.ts` has their types and computes them. */
export type ArithmeticOp = (typeof ARITHMETIC)[number];

export function isArithmeticOp(name: string): name is ArithmeticOp {
  return ARITHMETIC_NAMES.has(name);
}

/** Lets a switch leave all of arithmetic to a table. */
export function isArithmetic<T extends Instruction>(instruction: T): instruction is T & { readonly op: ArithmeticOp } {
  return isArithmeticOp(instruction.op);
}

/** The operands are the position in index space and then, under a constant border, the value outside. */
export interface Probe {
  readonly op: "probe";
  readonly image: number;
  readonly kernel: Kernel;
  readonly border: Border;
  readonly component: number;
  /** How often it is differentiated along each axis of the image. */
  readonly orders: readonly number[];
}

/** What a pure value computes from its operands. */
export type Operation =
  | { readonly op: ArithmeticOp }
  | { readonly op: "const"; readonly literal: Literal }
  /** A block's parameter, or a statement's result. */
  | { readonly op: "bound" }
  /** A copy of a coordinate, by which lowering differentiates. None is left in finished IR. */
  | { readonly op: "variable" }
  | { readonly op: "select" }
  | { readonly op: "pick" }
  | { readonly op: "empty" }
  | { readonly op: "nobody" }
  | { readonly op: "length" }
  | { readonly op: "at"; readonly part: number }
  | { readonly op: "global"; readonly slot: number; readonly part: number }
  | { readonly op: "neighbour"; readonly slot: number; readonly part: number }
  | { readonly op: "size"; readonly image: number; readonly axis: number }
  | { readonly op: "transform"; readonly image: number; readonly axis: number; readonly column: number }
  | { readonly op: "placement"; readonly image: number; readonly axis: number; readonly column: number }
  | { readonly op: "inside"; readonly image: number; readonly support: number }
  | Probe;

/** What a statement does with its operands and blocks. */
export type Action =
  | { readonly op: "if" }
  | { readonly op: "for" }
  | { readonly op: "sphere" }
  | { readonly op: "call"; readonly callee: number }
  | { readonly op: "check"; readonly fault: Fault }
  | { readonly op: "print" }
  | { readonly op: "append" }
  | { readonly op: "concat" }
  | { readonly op: "get"; readonly slot: number }
  | { readonly op: "set"; readonly slot: number }
  | { readonly op: "smooth"; readonly image: number; readonly border: Border }
  | { readonly op: "new" }
  | { readonly op: "count"; readonly set: StrandSet }
  | { readonly op: "reduce"; readonly term: number; readonly how: Reduction; readonly set: StrandSet }
  | { readonly op: "stabilize" }
  | { readonly op: "die" };

export type Instruction = Operation | Action;

/** The `default` of a switch that returns nothing: the call compiles only if no case is left. */
export function unreachable(instruction: never): never {
  throw new Error(`unknown instruction ${(instruction as Instruction).op}`);
}
