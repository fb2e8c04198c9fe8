// Checks the expressions that put tensors and sequences together, and those that take them apart.

import type { Range } from "../api.ts";
import { counted } from "../report.ts";
import type { NodeOf } from "../syntax/tree.ts";
import type { Expression } from "../typed.ts";
import type { FieldType, SequenceType, TensorType, Type } from "../types.ts";
import { allChecked, coerce, conform } from "./coerce.ts";
import { requireConstant, runTimePart } from "./constants.ts";
import type { Context } from "./context.ts";
import { checkShape, sequenceOf, withinLimits } from "./declared-types.ts";
import { checkAs, checkExpression } from "./expressions.ts";
import { commonType, componentCount, EMPTY, INT, REAL, tensor } from "./type-rules.ts";

type Index = Expression | ":";

export function checkTensor(context: Context, node: NodeOf<"tensor">): Expression | undefined {
  const elements = allChecked(node.elements.map((element) => checkExpression(context, element)));
  if (!elements) return undefined;
  const first = elements[0].type.kind === "int" ? REAL : elements[0].type;
  if (first.kind !== "tensor" && first.kind !== "field") {
    const hint = "a sequence is written in braces";
    return context.error(elements[0], `a tensor holds numbers, tensors or fields, not ${context.show(first)}; ${hint}`);
  }
  const slice = first.kind === "field" ? { ...first, continuity: leastContinuity(elements) } : first;
  const slices: Expression[] = [];
  for (const element of elements) {
    const conformed = conform(context, element, slice, "each element of this tensor");
    if (!conformed) return undefined;
    slices.push(conformed);
  }
  if (slices.length === 1) return slices[0];
  return { kind: "stack", slices, type: { ...slice, shape: [slices.length, ...slice.shape] }, range: node.range };
}

function leastContinuity(elements: readonly Expression[]): number {
  return elements.reduce(
    (least, { type }) => (type.kind === "field" ? Math.min(least, type.continuity) : least),
    Infinity,
  );
}

export function checkSequence(context: Context, node: NodeOf<"sequence">): Expression | undefined {
  const { range } = node;
  const given = allChecked(node.elements.map((element) => checkExpression(context, element)));
  if (!given) return undefined;
  if (given.length === 0) return { kind: "sequence", elements: [], type: EMPTY, range };
  let common: Type = given[0].type;
  for (const element of given) {
    const wider = commonType(common, element.type);
    if (!wider) {
      const types = `this is ${context.show(element.type)} and those before it are ${context.show(common)}`;
      return context.error(element, `the elements of a sequence must have one type, but ${types}`);
    }
    common = wider;
  }
  const type = sequenceOf(context, node, common, given.length);
  return type && { kind: "sequence", elements: given.map((element) => coerce(context, element, common)), type, range };
}

/** `zeros[σ]`, `nan[σ]` and `identity[n]`. */
export function checkFilled(context: Context, node: NodeOf<"filled">): Expression | undefined {
  const { filler, range } = node;
  const sizes = checkShape(context, node.shape);
  if (!sizes) return undefined;
  if (filler === "identity" && sizes.length !== 1)
    return context.error(node, "'identity' takes one size: 'identity[3]'");
  const shape = filler === "identity" ? [sizes[0], sizes[0]] : sizes;
  const type = withinLimits(context, node, tensor(shape));
  const component = (_: unknown, index: number): number =>
    filler === "nan" ? Number.NaN : Number(filler === "identity" && index % (sizes[0] + 1) === 0);
  return type && { kind: "constant", values: Array.from({ length: componentCount(shape) }, component), type, range };
}

export function checkSubscript(context: Context, node: NodeOf<"subscript">): Expression | undefined {
  const operand = checkExpression(context, node.operand);
  const indices = allChecked(node.indices.map((i) => (i === ":" ? i : checkAs(context, i, INT, "an index"))));
  if (!operand || !indices) return undefined;
  const { type } = operand;
  if (type.kind === "sequence") return checkElement(context, node, operand, type, indices);
  if (type.kind === "tensor" || type.kind === "field") return checkSlice(context, node, operand, type, indices);
  return context.error(node, `only tensors, fields and sequences take a subscript, but this is ${context.show(type)}`);
}

function checkElement(
  context: Context,
  node: NodeOf<"subscript">,
  sequence: Expression,
  type: SequenceType,
  [index, ...others]: readonly Index[],
): Expression | undefined {
  if (index === ":") return context.error(node, "a sequence cannot be sliced with ':'");
  if (others.length > 0) return context.error(node, "a sequence takes one index at a time, as in 's[i][j]'");
  return { kind: "element", sequence, index, type: type.element, range: node.range };
}

function checkSlice(
  context: Context,
  node: NodeOf<"subscript">,
  operand: Expression,
  type: TensorType | FieldType,
  given: readonly Index[],
): Expression | undefined {
  // A scalar may be what is left of a tensor whose axes all had length 1.
  const scalar = type.shape.length === 0;
  const axes = scalar ? given.map(() => 1) : type.shape;
  if (given.length !== axes.length) {
    const hint = given.length < axes.length ? "; write ':' for each axis to keep" : "";
    const wanted = counted(axes.length, "index", "indices");
    return context.error(node, `${context.show(type)} takes ${wanted}, not ${given.length}${hint}`);
  }
  const faults: { readonly message: string; readonly range: Range }[] = [];
  const indices = allChecked(
    given.map((index, axis) => {
      if (index === ":" || (!scalar && runTimePart(index))) return index;
      const constant = requireConstant(context, index, "the index");
      if (!constant) return undefined;
      const value = Number(constant.values[0]);
      if (value >= 0 && value < axes[axis]) return value;
      const message = `the index ${value} is outside 0..${axes[axis] - 1}, in ${context.show(type)}`;
      context.report.warn(index.range, message);
      faults.push({ message, range: index.range });
      return 0;
    }),
  );
  if (!indices) return undefined;
  const shape = axes.filter((_, axis) => indices[axis] === ":");
  const common = { type: { ...type, shape }, range: node.range };
  const slice: Expression = scalar ? operand : { kind: "slice", operand, indices, ...common };
  return faults.length > 0 ? { kind: "badSlice", standIn: slice, fault: faults[0], ...common } : slice;
}
