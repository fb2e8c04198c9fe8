// The results of lowering an expression. Value types become flat lists of scalars. Images, kernels and
// fields exist only at compile time, apart from the scalars that they have captured.

import type { Builder } from "../../ir/builder.ts";
import { type Type as IrType, type Scalar, type SequenceType, sequenceOf, type Value } from "../../ir/code.ts";
import type { Border, Kernel } from "../../ir/kernels.ts";
import { type DataType, product } from "../../ir/program.ts";
import type { Shape, Type } from "../types.ts";
import { type Field, relocate } from "./fields.ts";

/** In row-major order. A dynamic sequence counts as one. */
export type Scalars = readonly Value[];

export interface ImageOperand {
  readonly kind: "image";
  readonly image: number;
  readonly border: Border;
  /** The value of a constant border. */
  readonly captured: Scalars;
}

export interface KernelOperand {
  readonly kind: "kernel";
  readonly kernel: Kernel;
  readonly captured: readonly [];
}

export type Operand = Scalars | ImageOperand | KernelOperand | Field;

export function isScalars(operand: Operand): operand is Scalars {
  return Array.isArray(operand);
}

export function isValueType({ kind }: Type): boolean {
  return kind !== "image" && kind !== "kernel" && kind !== "field";
}

/** The part of an operand that exists at run time. */
export function capturedBy(operand: Operand): Scalars {
  return isScalars(operand) ? operand : operand.captured;
}

/** The same operand, where its run-time part has other names. */
export function withCaptured(operand: Operand, captured: Scalars): Operand {
  if (isScalars(operand)) return captured;
  if (operand.kind === "kernel" || captured.length === 0) return operand;
  return operand.kind === "image" ? { ...operand, captured } : relocate(operand, captured);
}

/** Whether two operands of one type differ at most in what they have captured. */
export function haveSameForm(a: Operand, b: Operand): boolean {
  const formOf = (operand: Operand): unknown => {
    if (isScalars(operand)) return undefined;
    if (operand.kind === "field") return operand.source ?? operand;
    return operand.kind === "kernel" ? operand.kernel : `${operand.image} ${operand.border}`;
  };
  return formOf(a) === formOf(b);
}

export function shapeOf(type: Type): Shape {
  return "shape" in type ? type.shape : [];
}

export function elementType(type: Type): Type {
  if (type.kind !== "sequence") throw new Error(`a ${type.kind} has no elements`);
  return type.element;
}

export function scalarTypes(type: Type): IrType[] {
  switch (type.kind) {
    case "tensor":
      return Array<IrType>(product(type.shape)).fill("real");
    case "sequence":
      if (type.length === undefined) return [sequenceTypeOf(type.element)];
      return Array<IrType[]>(type.length).fill(scalarTypes(type.element)).flat();
    case "image":
    case "kernel":
    case "field":
      throw new Error(`a ${type.kind} is not a value`);
    default:
      return [type.kind];
  }
}

export function sequenceTypeOf(element: Type): SequenceType {
  const types = scalarTypes(element);
  return sequenceOf(types[0] as Scalar, types.length);
}

export function placeholder(builder: Builder, type: Type): Scalars {
  return scalarTypes(type).map((scalar) => builder.zero(scalar));
}

export function dataTypeOf(type: Type): DataType {
  if (type.kind === "tensor") return { scalar: "real", shape: type.shape, lengths: [], dynamic: false };
  if (type.kind !== "sequence")
    return { scalar: type.kind as DataType["scalar"], shape: [], lengths: [], dynamic: false };
  const element = dataTypeOf(type.element);
  if (type.length === undefined) return { ...element, dynamic: true };
  return { ...element, lengths: [...element.lengths, type.length] };
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** Cuts a list into so many equal parts. */
export function split<T>(items: readonly T[], parts: number): T[][] {
  const size = items.length / parts;
  return times(parts, (part) => items.slice(part * size, (part + 1) * size));
}
