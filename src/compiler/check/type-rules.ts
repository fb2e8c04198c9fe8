// What holds of types by themselves: equality, coercibility, size and spelling.

import type { Version } from "../syntax/tokens.ts";
import type { SequenceType, Shape, TensorType, Type } from "../types.ts";

export const BOOL: Type = { kind: "bool" };
export const INT: Type = { kind: "int" };
export const STRING: Type = { kind: "string" };
export const STRAND: Type = { kind: "strand" };
export const REAL: TensorType = tensor([]);

/** The type of `{}`, told apart by identity. Where nothing coerces it, its element type makes no difference. */
export const EMPTY: SequenceType = { kind: "sequence", element: INT, length: 0 };

export function tensor(shape: Shape): TensorType {
  return { kind: "tensor", shape };
}

export function sequence(element: Type, length?: number): SequenceType {
  return length === undefined ? { kind: "sequence", element } : { kind: "sequence", element, length };
}

/** Axes of length 1 vanish, so a position in one dimension is a real. */
export function positionType(dimension: number): TensorType {
  return dimension === 1 ? REAL : tensor([dimension]);
}

export function isReal(type: Type): boolean {
  return type.kind === "tensor" && type.shape.length === 0;
}

export function isDynamic(type: Type): type is SequenceType & { readonly length: undefined } {
  return type.kind === "sequence" && type.length === undefined;
}

/** The type itself, or that of the innermost elements of a sequence. */
export function baseType(type: Type): Type {
  return type.kind === "sequence" ? baseType(type.element) : type;
}

export function isValueType(type: Type): boolean {
  return ["bool", "int", "string", "tensor"].includes(baseType(type).kind);
}

/** Images, kernels and fields, whose structure must be known when compiling. */
export function isStatic(type: Type): boolean {
  return type.kind === "image" || type.kind === "kernel" || type.kind === "field";
}

export function componentCount(shape: Shape): number {
  return shape.reduce((count, size) => count * size, 1);
}

/** A dynamic sequence counts as one element. */
export function scalarCount(type: Type): number {
  if (type.kind === "sequence") return (type.length ?? 1) * scalarCount(type.element);
  return "shape" in type ? componentCount(type.shape) : 1;
}

export function sameShape(a: Shape, b: Shape): boolean {
  return a.length === b.length && a.every((size, axis) => size === b[axis]);
}

export function sameType(a: Type, b: Type): boolean {
  if (a.kind !== b.kind) return false;
  if (a.kind === "sequence" && b.kind === "sequence") return a.length === b.length && sameType(a.element, b.element);
  if ("continuity" in a && "continuity" in b && a.continuity !== b.continuity) return false;
  if ("dimension" in a && "dimension" in b && a.dimension !== b.dimension) return false;
  return "shape" in a && "shape" in b ? sameShape(a.shape, b.shape) : true;
}

export function coercible(from: Type, to: Type): boolean {
  if (from.kind === "int" && isReal(to)) return true;
  if (from.kind === "field" && to.kind === "field") {
    return to.continuity <= from.continuity && from.dimension === to.dimension && sameShape(from.shape, to.shape);
  }
  if (from.kind === "sequence" && to.kind === "sequence" && from.length !== undefined) {
    return (to.length ?? from.length) === from.length && (from === EMPTY || coercible(from.element, to.element));
  }
  return sameType(from, to);
}

/** The narrowest type that both coerce to. */
export function commonType(a: Type, b: Type): Type | undefined {
  if (coercible(b, a)) return a === EMPTY ? b : a;
  if (coercible(a, b)) return b;
  if (a.kind !== "sequence" || b.kind !== "sequence") return undefined;
  const element = a === EMPTY ? b.element : b === EMPTY ? a.element : commonType(a.element, b.element);
  const common = element && sequence(element, a.length === b.length ? a.length : undefined);
  return common && coercible(a, common) && coercible(b, common) ? common : undefined;
}

/** As a program of this version would write it. */
export function typeName(type: Type, version: Version, strand: string): string {
  switch (type.kind) {
    case "strand":
      return strand;
    case "kernel":
      return `kernel#${type.continuity}`;
    case "image":
      return `image(${type.dimension})[${type.shape}]`;
    case "field":
      return `field${type.continuity === Infinity ? "" : `#${type.continuity}`}(${type.dimension})[${type.shape}]`;
    case "tensor":
      return tensorName(type.shape, version);
    case "sequence": {
      if (type === EMPTY) return "{}";
      const element = typeName(type.element, version, strand);
      return version === 1 ? `${element}{${type.length ?? ""}}` : `${element}[${type.length ?? ""}]`;
    }
    default:
      return type.kind;
  }
}

function tensorName(shape: Shape, version: Version): string {
  if (shape.length === 0) return "real";
  if (shape.length === 1 && shape[0] <= 4) return `vec${shape[0]}`;
  if (version === 2 && shape[0] <= 4 && sameShape(shape, [shape[0], shape[0]])) return `mat${shape[0]}`;
  return `tensor[${shape}]`;
}
