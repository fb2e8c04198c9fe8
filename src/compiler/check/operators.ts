// The signatures of the operators. Those on ints stand first, so that an int becomes a real only where it must.

import type { BinaryOperator, UnaryOperator } from "../syntax/tree.ts";
import type { Builtin } from "../typed.ts";
import type { FieldType, Shape, Type } from "../types.ts";
import type { ShapeRule, Signature } from "./signatures.ts";
import { dependent, exact, type Match, type Overloads, onFields, onTensors, pointwise } from "./signatures.ts";
import {
  BOOL,
  coercible,
  commonType,
  EMPTY,
  INT,
  isDynamic,
  isStatic,
  positionType,
  REAL,
  STRING,
  sameShape,
  scalarCount,
  sequence,
} from "./type-rules.ts";

function onInts(name: Builtin): Signature {
  return exact(name, [INT, INT], INT);
}

function additive(name: Builtin): Overloads {
  return {
    takes: "two numbers, tensors or fields of the same shape and dimension",
    signatures: [onInts(name), ...pointwise(name, 2, (a, b) => sameShape(a, b) && a)],
  };
}

function ordering(name: Builtin): Overloads {
  return { takes: "two numbers", signatures: [INT, REAL].map((type) => exact(name, [type, type], BOOL)) };
}

function equality(name: Builtin): Overloads {
  return {
    takes: "two numbers, two bools or two strings",
    signatures: [BOOL, INT, STRING, REAL].map((type) => exact(name, [type, type], BOOL)),
  };
}

/** Sums over the last `axes` axes of one operand and the first of the other. */
function contraction(axes: number): ShapeRule {
  return (a, b) =>
    a.length >= axes && sameShape(a.slice(-axes), b.slice(0, axes)) && [...a.slice(0, -axes), ...b.slice(axes)];
}

function cross(size: number, result: Shape): Signature[] {
  return pointwise("cross", 2, (a, b) => sameShape(a, [size]) && sameShape(b, [size]) && result, { dimension: size });
}

const convolution = dependent("convolve", 2, (a, b) => {
  const [image, kernel] = a.kind === "image" ? [a, b] : [b, a];
  if (image.kind !== "image" || kernel.kind !== "kernel") return false;
  return [a, b, { kind: "field", continuity: kernel.continuity, dimension: image.dimension, shape: image.shape }];
});

const composition = dependent("compose", 2, (outer, inner) => {
  if (outer.kind !== "field" || inner.kind !== "field") return false;
  const continuity = Math.min(outer.continuity, inner.continuity);
  const result: Type = { ...outer, continuity, dimension: inner.dimension };
  return sameShape(inner.shape, positionType(outer.dimension).shape) && [outer, inner, result];
});

/** `@`. Beside `{}`, a sequence could be an element or more elements: it is the latter unless the context says not. */
const joining: Signature = (args, expected) => {
  const readings = (["concat", "prepend", "append"] as const).flatMap((name): Match[] => {
    const isElement = [name === "prepend", name === "append"];
    if (args.some((type, side) => !isElement[side] && type.kind !== "sequence")) return [];
    const offered = args.flatMap((type, side) => {
      if (isElement[side] || type.kind !== "sequence") return [type];
      return type === EMPTY ? [] : [type.element];
    });
    const wanted = expected?.kind === "sequence" ? expected.element : undefined;
    const common = offered.length === 2 ? commonType(offered[0], offered[1]) : (offered[0] ?? wanted ?? INT);
    const element = wanted && common && args.includes(EMPTY) && coercible(common, wanted) ? wanted : common;
    if (!element || isDynamic(element) || isStatic(element) || scalarCount(element) === 0) return [];
    const result = sequence(element);
    const parameters = isElement.map((single) => (single ? element : result));
    return args.every((type, side) => coercible(type, parameters[side])) ? [{ name, parameters, result }] : [];
  });
  return readings.find(({ result }) => expected && coercible(result, expected)) ?? readings[0];
};

/** `&&`, `||` and `..` are missing: they have forms of their own in the checked program. */
export const BINARY_OPERATORS: Readonly<Record<Exclude<BinaryOperator, "&&" | "||" | "..">, Overloads>> = {
  "+": additive("add"),
  "-": additive("subtract"),
  "*": {
    takes: "a scalar on at least one side, and fields of one dimension; '•' is the dot and matrix product",
    signatures: [onInts("multiply"), ...pointwise("multiply", 2, (a, b) => (a.length === 0 ? b : b.length === 0 && a))],
  },
  "/": {
    takes: "a scalar divisor, and fields of one dimension",
    signatures: [onInts("divide"), ...pointwise("divide", 2, (a, b) => b.length === 0 && a, { firstDecides: true })],
  },
  "%": { takes: "two ints; 'fmod' is the remainder of reals", signatures: [onInts("remainder")] },
  "^": {
    takes: "two numbers, or a scalar field and a constant int",
    signatures: [
      exact("power", [REAL, INT], REAL),
      exact("pow", [REAL, REAL], REAL),
      dependent("power", 2, (base) => base.kind === "field" && base.shape.length === 0 && [base, INT, base]),
    ],
  },
  "<": ordering("less"),
  "<=": ordering("lessEqual"),
  ">": ordering("greater"),
  ">=": ordering("greaterEqual"),
  "==": equality("equal"),
  "!=": equality("notEqual"),
  "•": {
    takes: "tensors or fields where the last axis of the left is as long as the first of the right",
    signatures: pointwise("inner", 2, contraction(1), { firstDecides: true }),
  },
  ":": {
    takes: "tensors or fields where the last two axes of the left match the first two of the right",
    signatures: pointwise("doubleDot", 2, contraction(2)),
  },
  "⊗": {
    takes: "tensors, or fields of one dimension",
    signatures: pointwise("outer", 2, (a, b) => [...a, ...b], { firstDecides: true }),
  },
  "×": {
    takes: "two 2-vectors or two 3-vectors, or fields of them in as many dimensions",
    signatures: [...cross(2, []), ...cross(3, [3])],
  },
  "⊛": { takes: "an image and a kernel", signatures: [convolution] },
  "∘": { takes: "two fields, where the values of the right are positions for the left", signatures: [composition] },
  "@": { takes: "two sequences of one element type, or a sequence and an element", signatures: [joining] },
};

/** A field with no derivative to spare gives a continuity of -1, which the caller refuses. */
function differential(name: Builtin, loss: number, rule: (field: FieldType) => Shape | false): Signature {
  return dependent(name, 1, (field) => {
    if (field.kind !== "field") return false;
    const shape = rule(field);
    return shape && [field, { ...field, continuity: field.continuity - loss, shape }];
  });
}

function gradientShape({ shape, dimension }: FieldType): Shape {
  return [...shape, ...positionType(dimension).shape];
}

export const UNARY_OPERATORS: Readonly<Record<UnaryOperator, Overloads>> = {
  "-": {
    takes: "a number, a tensor or a field",
    signatures: [exact("negate", [INT], INT), ...pointwise("negate", 1, (shape) => shape)],
  },
  "!": { takes: "a bool", signatures: [exact("not", [BOOL], BOOL)] },
  "|": {
    takes: "a number, a tensor or a field",
    signatures: [exact("norm", [INT], INT), onTensors("norm", 1, () => []), onFields("norm", 1, () => [])],
  },
  "∇": {
    takes: "a scalar field; '∇⊗' differentiates the others",
    signatures: [differential("derivative", 1, (field) => field.shape.length === 0 && gradientShape(field))],
  },
  "∇⊗": {
    takes: "a field of vectors or tensors; '∇' differentiates a scalar field",
    // In one dimension a gradient is a scalar, and `∇⊗∇F` should still be the second derivative.
    signatures: [differential("derivative", 1, (f) => (f.shape.length > 0 || f.dimension === 1) && gradientShape(f))],
  },
  "∇•": {
    takes: "a field whose last axis is as long as its dimension",
    // It truly costs a derivative, but existing programs rely on its type saying otherwise.
    signatures: [differential("divergence", 0, (f) => f.shape.at(-1) === f.dimension && f.shape.slice(0, -1))],
  },
  "∇×": {
    takes: "a field of 2-vectors in two dimensions, or of 3-vectors in three",
    signatures: [differential("curl", 1, (f) => sameShape(f.shape, [f.dimension]) && (f.dimension === 3 ? [3] : []))],
  },
};
