// The built-in functions and kernels, by name.

import type { Kernel } from "../../ir/kernels.ts";
import type { Builtin, MathFunction, Reduction } from "../typed.ts";
import type { Shape, Type } from "../types.ts";
import { BINARY_OPERATORS, UNARY_OPERATORS } from "./operators.ts";
import { dependent, exact, type Overloads, onFields, onTensors, pointwise, type Signature } from "./signatures.ts";
import { BOOL, INT, positionType, REAL, sameShape, sequence, tensor } from "./type-rules.ts";

export const KERNELS: ReadonlyMap<string, { readonly name: Kernel; readonly continuity: number }> = new Map([
  ["nearest", { name: "nearest", continuity: 0 }],
  ["tent", { name: "tent", continuity: 0 }],
  ["ctmr", { name: "ctmr", continuity: 1 }],
  ["bspln3", { name: "bspln3", continuity: 2 }],
  ["bspln5", { name: "bspln5", continuity: 4 }],
  ["c4hexic", { name: "c4hexic", continuity: 4 }],
  ["c1tent", { name: "tent", continuity: 1 }],
  ["c2tent", { name: "tent", continuity: 2 }],
  ["c2ctmr", { name: "ctmr", continuity: 2 }],
]);

export const REDUCTIONS: readonly Reduction[] = ["all", "exists", "sum", "product", "max", "min", "mean"];

export const STRAND_COUNTS: readonly Builtin[] = ["numActive", "numStable", "numStrands"];

type Entry = [name: string, overloads: Overloads];

function entry(name: string, takes: string, ...signatures: Signature[]): Entry {
  return [name, { takes, signatures }];
}

const isScalar = (shape: Shape): boolean => shape.length === 0;
const isSquare = (shape: Shape): boolean => shape.length === 2 && shape[0] === shape[1];
const isSmallSquare = (shape: Shape): boolean => isSquare(shape) && shape[0] <= 3;

function interpolation(name: Builtin): Entry {
  const rule = (a: Shape, b: Shape, ...reals: Shape[]): Shape | false => sameShape(a, b) && reals.every(isScalar) && a;
  const takes = "(a, b, t) or (a, b, x0, x, x1), where a and b have one shape and the rest are reals";
  return entry(name, takes, onTensors(name, 3, rule), onTensors(name, 5, rule));
}

function eigensystem(name: "evals" | "evecs"): Entry {
  const signature = dependent(name, 1, (matrix) => {
    if (matrix.kind !== "tensor" || !isSmallSquare(matrix.shape)) return false;
    const [size] = matrix.shape;
    return [matrix, sequence(name === "evals" ? REAL : tensor([size]), size)];
  });
  return entry(name, "a 2×2 or 3×3 matrix", signature);
}

function borderControl(name: Builtin): Signature {
  return dependent(name, 1, (image) => image.kind === "image" && [image, image]);
}

function test(name: string, builtin: Builtin): Entry {
  const signature = dependent(builtin, 1, (type) => [type.kind === "tensor" ? type : REAL, BOOL]);
  return entry(name, "a real or a tensor", signature);
}

function ofImage(name: Builtin, result: (dimension: number) => Type): Entry {
  return entry(
    name,
    "an image",
    dependent(name, 1, (image) => image.kind === "image" && [image, result(image.dimension)]),
  );
}

function transformation(name: Builtin): Entry {
  const signature = dependent(name, 2, (image) => {
    return image.kind === "image" && [image, positionType(image.dimension), positionType(image.dimension)];
  });
  return entry(name, "an image and a position of its dimension", signature);
}

const stacking: Signature = (args) => {
  const rule = (...shapes: Shape[]): Shape | false =>
    shapes.length > 1 && shapes.every((shape) => sameShape(shape, shapes[0])) && [shapes.length, ...shapes[0]];
  return onTensors("stack", args.length, rule)(args) ?? onFields("stack", args.length, rule)(args);
};

/** The operators that are not ASCII, as functions. */
const SPELLED_OUT: readonly Entry[] = [
  ["dot", BINARY_OPERATORS["•"]],
  ["cross", BINARY_OPERATORS["×"]],
  ["outer", BINARY_OPERATORS["⊗"]],
  ["convolve", BINARY_OPERATORS["⊛"]],
  ["compose", BINARY_OPERATORS["∘"]],
  entry("grad", "a field", ...UNARY_OPERATORS["∇"].signatures, ...UNARY_OPERATORS["∇⊗"].signatures),
  ["div", UNARY_OPERATORS["∇•"]],
  ["curl", UNARY_OPERATORS["∇×"]],
];

const LIFTED: readonly MathFunction[] = ["sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan"];
const UNLIFTED: readonly MathFunction[] = ["log", "log2", "log10", "erf", "erfc", "floor", "ceil", "trunc", "round"];

/** `sphere` and the reductions are missing: they have forms of their own in the checked program. */
export const FUNCTIONS: ReadonlyMap<string, Overloads> = new Map([
  ...LIFTED.map((name) => entry(name, "a real or a scalar field", ...pointwise(name, 1, (x) => isScalar(x) && x))),
  ...UNLIFTED.map((name) => entry(name, "a real", exact(name, [REAL], REAL))),
  ...(["atan2", "pow", "fmod"] as const).map((name) => entry(name, "two reals", exact(name, [REAL, REAL], REAL))),
  ...(["max", "min"] as const).map((name) =>
    entry(
      name,
      "two numbers or scalar fields, or a sequence of numbers",
      exact(name, [INT, INT], INT),
      ...pointwise(name, 2, (a, b) => isScalar(a) && isScalar(b) && a),
    ),
  ),
  entry(
    "abs",
    "a number or a scalar field; '|v|' is the length of a vector",
    exact("norm", [INT], INT),
    ...pointwise("norm", 1, (x) => isScalar(x) && x),
  ),
  entry("int", "a number", exact("toInt", [INT], INT), exact("toInt", [REAL], INT)),
  test("isnan", "isNan"),
  test("isfinite", "isFinite"),
  ...(["random", "randomNormal"] as const).map((name) =>
    entry(name, "nothing, or an int as the seed", exact(name, [], REAL), exact(name, [INT], REAL)),
  ),
  ...SPELLED_OUT,
  entry(
    "concat",
    "two or more tensors or fields of one shape, or what '@' takes",
    stacking,
    ...BINARY_OPERATORS["@"].signatures.map(
      (join): Signature =>
        (args) =>
          args.length === 2 ? join(args) : undefined,
    ),
  ),
  ofImage("spacing", (dimension) => positionType(dimension)),
  ofImage("origin", (dimension) => positionType(dimension)),
  ofImage("directions", (dimension) => (dimension === 1 ? REAL : tensor([dimension, dimension]))),
  ofImage("voxels", (dimension) => sequence(positionType(dimension))),
  transformation("toWorld"),
  transformation("toIndex"),
  entry(
    "gaussian",
    "an image and a standard deviation in world units",
    dependent("gaussian", 2, (image) => image.kind === "image" && [image, REAL, image]),
  ),
  interpolation("lerp"),
  interpolation("clerp"),
  entry(
    "clamp",
    "(lo, hi, x), where the bounds are reals or have the shape of x, or else an image",
    onTensors("clamp", 3, (lo, hi, x) => sameShape(lo, hi) && (isScalar(lo) || sameShape(lo, x)) && x),
    borderControl("clampImage"),
  ),
  entry(
    "modulate",
    "two vectors or vector fields of one length",
    ...pointwise("modulate", 2, (a, b) => a.length === 1 && sameShape(a, b) && a),
  ),
  entry("normalize", "a tensor or a field", ...pointwise("normalize", 1, (shape) => shape)),
  entry(
    "trace",
    "a square matrix, or a field whose last two axes are of one length",
    onTensors("trace", 1, (shape) => isSquare(shape) && []),
    onFields("trace", 1, (shape) => isSquare(shape.slice(-2)) && shape.slice(0, -2)),
  ),
  entry(
    "transpose",
    "a matrix or a field of matrices",
    ...pointwise("transpose", 1, (shape) => shape.length === 2 && shape.toReversed()),
  ),
  entry("det", "a 2×2 or 3×3 matrix, or a field of them", ...pointwise("det", 1, (m) => isSmallSquare(m) && [])),
  entry(
    "inv",
    "a real or a 2×2 or 3×3 matrix, or a field of them",
    ...pointwise("inv", 1, (shape) => (isScalar(shape) || isSmallSquare(shape)) && shape),
  ),
  eigensystem("evals"),
  eigensystem("evecs"),
  entry(
    "inside",
    "a position, and then a field of its dimension",
    dependent("inside", 2, (_, field) => field.kind === "field" && [positionType(field.dimension), field, BOOL]),
  ),
  entry("mirror", "an image", borderControl("mirrorImage")),
  entry("wrap", "an image", borderControl("wrapImage")),
  entry(
    "border",
    "an image and a value of the shape of its samples",
    dependent("borderImage", 2, (image) => image.kind === "image" && [image, tensor(image.shape), image]),
  ),
  entry(
    "size",
    "an image; 'length' counts the elements of a sequence",
    dependent("size", 1, (image) => image.kind === "image" && [image, sequence(INT, image.dimension)]),
  ),
  entry(
    "length",
    "a sequence; '|v|' is the length of a vector",
    dependent("length", 1, (elements) => elements.kind === "sequence" && [elements, INT]),
  ),
  ...STRAND_COUNTS.map((name) => entry(name, "nothing", exact(name, [], INT))),
]);

export const BUILTIN_NAMES: ReadonlySet<string> = new Set([...FUNCTIONS.keys(), ...REDUCTIONS, "sphere"]);
