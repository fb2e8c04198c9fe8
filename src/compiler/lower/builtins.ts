// The operators and built-in functions. Those on tensors serve for fields too, point by point.

import type { Builder } from "../../ir/builder.ts";
import type { Value } from "../../ir/code.ts";
import { type ArithmeticOp, isArithmeticOp, type StrandSet } from "../../ir/instructions.ts";
import type { Border } from "../../ir/kernels.ts";
import { product } from "../../ir/program.ts";
import type { Builtin } from "../typed.ts";
import type { ImageType, Shape, Type } from "../types.ts";
import { eigensystem } from "./eigen.ts";
import { allOf, composition, convolution, derivative, type Field, pointwise, Site } from "./fields.ts";
import * as geometry from "./geometry.ts";
import { determinant, inverse } from "./matrices.ts";
import {
  type ImageOperand,
  isScalars,
  type KernelOperand,
  type Operand,
  type Scalars,
  shapeOf,
  split,
} from "./operands.ts";
import { append, concat } from "./sequences.ts";
import * as tensors from "./tensors.ts";

type OnValues = (b: Builder, args: readonly Scalars[], shapes: readonly Shape[]) => Scalars;
type OnOperands = (b: Builder, args: readonly Operand[], types: readonly Type[]) => Operand;

const scalar =
  (op: ArithmeticOp): OnValues =>
  (b, args) => [b.op(op, ...args.flat())];
const swapped =
  (op: ArithmeticOp): OnValues =>
  (b, [x, y]) => [b.op(op, y[0], x[0])];
const zipped =
  (op: ArithmeticOp): OnValues =>
  (b, [x, y]) =>
    tensors.zip(b, op, x, y);
const counted =
  (set: StrandSet): OnValues =>
  (b) =>
    b.statement({ op: "count", set }, [], ["int"]);

function checkedDivisor(b: Builder, [divisor]: Scalars): Value {
  if (divisor.type === "int")
    b.statement({ op: "check", fault: "division" }, [b.op("not", b.op("eq", divisor, b.int(0)))]);
  return divisor;
}

/** The math functions, `min`, `max` and `not` are the IR's arithmetic of the same names. */
type Written = Exclude<Builtin, ArithmeticOp | keyof typeof ON_OPERANDS | LoweredElsewhere> | "add";

/** These need more than their operands' values, so `expressions.ts` lowers them. */
type LoweredElsewhere = "length" | "voxels" | "gaussian" | "random" | "randomNormal";

const ON_VALUES: Readonly<Record<Written, OnValues>> = {
  add: zipped("add"),
  subtract: zipped("sub"),
  modulate: zipped("mul"),
  multiply: (b, [x, y]) => tensors.contract(b, x, y, 1),
  outer: (b, [x, y]) => tensors.contract(b, x, y, 1),
  inner: (b, [x, y], [, shape]) => tensors.contract(b, x, y, shape[0]),
  doubleDot: (b, [x, y], [, shape]) => tensors.contract(b, x, y, shape[0] * shape[1]),
  divide: (b, [x, y]) => tensors.divide(b, x, checkedDivisor(b, y)),
  remainder: (b, [x, y]) => [b.op("rem", x[0], checkedDivisor(b, y))],
  negate: (b, [x]) => x.map((component) => b.op("neg", component)),
  power: (b, [[base], [exponent]]) => [tensors.power(b, base, exponent)],
  norm: (b, [x]) => [tensors.norm(b, x)],
  less: scalar("lt"),
  lessEqual: scalar("le"),
  greater: swapped("lt"),
  greaterEqual: swapped("le"),
  equal: scalar("eq"),
  notEqual: (b, args) => [b.op("not", b.op("eq", ...args.flat()))],
  cross: (b, [x, y]) => tensors.cross(b, x, y),
  normalize: (b, [x]) => tensors.normalize(b, x),
  trace: (b, [x], [shape]) => tensors.trace(b, x, shape[shape.length - 1]),
  transpose: (_b, [x], [shape]) => tensors.transpose(x, shape[0]),
  det: (b, [x]) => [determinant(b, x)],
  inv: (b, [x]) => inverse(b, x),
  evals: (b, [x]) => eigensystem(b, x).values,
  evecs: (b, [x]) => eigensystem(b, x).vectors(),
  lerp: tensors.lerp,
  clerp: (b, args) => {
    const [low, high] = (["min", "max"] as const).map((op) => tensors.zip(b, op, args[0], args[1]));
    return tensors.clamp(b, low, high, tensors.lerp(b, args));
  },
  clamp: (b, [low, high, x]) => tensors.clamp(b, low, high, x),
  append: (b, [[sequence], element]) => [append(b, sequence, element)],
  prepend: (b, [element, [sequence]]) => [concat(b, append(b, b.zero(sequence.type), element), sequence)],
  concat: (b, [[first], [second]]) => [concat(b, first, second)],
  stack: (_b, args) => args.flat(),
  toInt: (b, [[x]]) => [x.type === "int" ? x : b.op("int", x)],
  isNan: (b, [x]) => [
    b.op(
      "not",
      allOf(
        b,
        x.map((part) => b.op("eq", part, part)),
      ),
    ),
  ],
  isFinite: (b, [x]) => [
    allOf(
      b,
      x.map((part) => b.op("lt", b.op("abs", part), b.constant(Infinity))),
    ),
  ],
  numActive: counted("active"),
  numStable: counted("stable"),
  numStrands: counted("all"),
};

const bordered =
  (border: Border): OnOperands =>
  (_b, [image, fill = []]) => ({ ...(image as ImageOperand), border, captured: fill as Scalars });

const ofImage =
  (compute: (b: Builder, image: number, dimension: number) => Scalars): OnOperands =>
  (b, [image], [type]) =>
    compute(b, (image as ImageOperand).image, (type as ImageType).dimension);

const ON_OPERANDS = {
  convolve: (_b, args, types) => {
    const at = types[0].kind === "image" ? 0 : 1;
    return convolution(args[at] as ImageOperand, (args[1 - at] as KernelOperand).kernel, product(shapeOf(types[at])));
  },
  inside: (b, [position, field]) => [Site.at(b, position as Scalars).inside(field as Field)],
  size: ofImage(geometry.sizes),
  spacing: ofImage(geometry.spacing),
  origin: ofImage(geometry.origin),
  directions: ofImage(geometry.directions),
  toWorld: (b, [image, index]) => geometry.toWorld(b, (image as ImageOperand).image, index as Scalars),
  toIndex: (b, [image, position]) => geometry.toIndex(b, (image as ImageOperand).image, position as Scalars),
  clampImage: bordered("clamp"),
  mirrorImage: bordered("mirror"),
  wrapImage: bordered("wrap"),
  borderImage: bordered("constant"),
  compose: (_b, [outer, inner]) => composition(outer as Field, inner as Field),
  derivative: (_b, [field]) => derivative(field as Field),
  divergence: (b, [field]) =>
    pointwise([derivative(field as Field)], ([jacobian], { position }) => tensors.trace(b, jacobian, position.length)),
  curl: (b, [field]) =>
    pointwise([derivative(field as Field)], ([jacobian], { position }) => {
      const rows = split(jacobian, position.length);
      const turn = (i: number, j: number): Value => b.sub(rows[j][i], rows[i][j]);
      return position.length === 2 ? [turn(0, 1)] : [turn(1, 2), turn(2, 0), turn(0, 1)];
    }),
} satisfies Partial<Record<Builtin, OnOperands>>;

function takesOperands(name: Builtin): name is keyof typeof ON_OPERANDS {
  return Object.hasOwn(ON_OPERANDS, name);
}

export function lowerBuiltin(
  b: Builder,
  name: Exclude<Builtin, LoweredElsewhere>,
  args: readonly Operand[],
  types: readonly Type[],
): Operand {
  if (takesOperands(name)) return (ON_OPERANDS[name] as OnOperands)(b, args, types);
  const compute = isArithmeticOp(name) && name !== "add" ? scalar(name) : ON_VALUES[name];
  return lift(args, (values) => compute(b, values, types.map(shapeOf)));
}

/** Applies an operation on values now, or at each point if an operand is a field. */
export function lift(operands: readonly Operand[], compute: (args: readonly Scalars[]) => Scalars): Operand {
  if (operands.every(isScalars)) return compute(operands);
  return pointwise(operands as (Field | Scalars)[], compute);
}
