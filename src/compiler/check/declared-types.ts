// Turns the types that a program writes into types, and holds all types to the limits on their size.

import type { Range } from "../api.ts";
import { LIMITS } from "../limits.ts";
import { KEYWORDS } from "../syntax/tokens.ts";
import type { ExpressionNode, TypeNode } from "../syntax/tree.ts";
import type { Shape, Type } from "../types.ts";
import { allChecked } from "./coerce.ts";
import { requireConstant } from "./constants.ts";
import type { Context } from "./context.ts";
import { checkAs } from "./expressions.ts";
import { componentCount, INT, isDynamic, isStatic, STRAND, scalarCount, sequence, tensor } from "./type-rules.ts";

export function checkType(context: Context, node: TypeNode): Type | undefined {
  const type = resolveType(context, node);
  return type && withinLimits(context, node, type);
}

function resolveType(context: Context, node: TypeNode): Type | undefined {
  switch (node.kind) {
    case "bool":
    case "int":
    case "string":
      return { kind: node.kind };
    case "kernel":
      return { kind: "kernel", continuity: node.continuity };
    case "named": {
      if (context.namesStrand(node.name)) return STRAND;
      if (node.name.text === context.tree.strand?.name.text) {
        return context.error(node, "only the local variables of methods and global blocks can refer to strands");
      }
      const strand = context.strand ? [context.strand.name.text] : [];
      return context.unknown(node.name, "type", [...strand, ...KEYWORDS[context.tree.version]]);
    }
    case "tensor": {
      const shape = checkShape(context, node.shape);
      return shape && tensor(shape);
    }
    case "sequence": {
      const element = checkType(context, node.element);
      const length = node.length && checkSize(context, node.length, "the length of a sequence", 0);
      return element && (!node.length || length !== undefined) ? sequenceOf(context, node, element, length) : undefined;
    }
    default: {
      const dimension = checkSize(context, node.dimension, "the dimension", 1, 3);
      const shape = checkShape(context, node.shape);
      if (!dimension || !shape) return undefined;
      if (node.kind === "image") return { kind: "image", dimension, shape };
      return { kind: "field", continuity: node.continuity, dimension, shape };
    }
  }
}

export function checkShape(context: Context, sizes: readonly ExpressionNode[]): Shape | undefined {
  return allChecked(sizes.map((size) => checkSize(context, size, "the length of a tensor's axis", 2)));
}

function checkSize(
  context: Context,
  node: ExpressionNode,
  subject: string,
  least: number,
  most = Infinity,
): number | undefined {
  const constant = requireConstant(context, checkAs(context, node, INT, subject), subject);
  if (!constant) return undefined;
  const size = Number(constant.values[0]);
  if (size >= least && size <= most) return size;
  const bounds = most === Infinity ? `at least ${least}` : `from ${least} to ${most}`;
  return context.error(node, `${subject} must be ${bounds}, but this is ${size}`);
}

export function sequenceOf(context: Context, at: { range: Range }, element: Type, length?: number): Type | undefined {
  if (isDynamic(element)) return context.error(at, "a sequence cannot hold dynamic sequences");
  if (isStatic(element)) return context.error(at, `a sequence cannot hold ${element.kind}s`);
  if (length === undefined && scalarCount(element) === 0) {
    return context.error(at, "the elements of a dynamic sequence cannot be empty");
  }
  return sequence(element, length);
}

export function withinLimits(context: Context, at: { range: Range }, type: Type): Type | undefined {
  if ("shape" in type && componentCount(type.shape) > LIMITS.tensorComponents) {
    return context.error(at, `this tensor has more than the limit of ${LIMITS.tensorComponents} components`);
  }
  if (type.kind === "sequence" && Math.max(scalarCount(type), type.length ?? 0) > LIMITS.sequenceScalars) {
    const message = `this fixed sequence holds more than the limit of ${LIMITS.sequenceScalars} scalars`;
    return context.error(at, `${message}; load a dynamic one from a file`);
  }
  return type;
}
