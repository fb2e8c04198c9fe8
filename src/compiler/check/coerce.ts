// Writes coercions out, and says why one is impossible.

import type { Expression } from "../typed.ts";
import type { Type } from "../types.ts";
import type { Context } from "./context.ts";
import { coercible, isReal, sameShape, sameType, sequence } from "./type-rules.ts";

export const CONVOLVE_HINT = "convolve it with a kernel, as in 'bspln3 ⊛ img'";

/** The expression's type must be coercible to `type`. */
export function coerce(context: Context, expression: Expression, type: Type): Expression {
  const { range } = expression;
  if (type.kind === "field" || sameType(expression.type, type)) return expression;
  if (expression.kind === "constant" && expression.type.kind === "int") {
    context.oversized.delete(expression);
    return { kind: "constant", values: [Number(expression.values[0])], type, range };
  }
  if (expression.kind !== "sequence" || type.kind !== "sequence") {
    return { kind: "coerce", operand: expression, type, range };
  }
  const elements = expression.elements.map((element) => coerce(context, element, type.element));
  const fixed: Expression = { kind: "sequence", elements, type: sequence(type.element, elements.length), range };
  return type.length === undefined ? { kind: "coerce", operand: fixed, type, range } : fixed;
}

/** Coerces, or reports that `subject` has the wrong type. */
export function conform(
  context: Context,
  expression: Expression | undefined,
  type: Type | undefined,
  subject: string,
): Expression | undefined {
  if (!expression || !type) return undefined;
  const found = expression.type;
  if (coercible(found, type)) return coerce(context, expression, type);
  const message = `${subject} must be ${context.show(type)}, but this is ${context.show(found)}`;
  return context.error(expression, message + mismatchHint(found, type));
}

function mismatchHint(found: Type, wanted: Type): string {
  if (isReal(found) && wanted.kind === "int") return "; 'int(x)' rounds a real toward zero";
  if (found.kind === "sequence" && wanted.kind === "tensor" && !isReal(wanted))
    return "; a tensor is written in square brackets";
  if (found.kind === "tensor" && found.shape.length > 0 && wanted.kind === "sequence") {
    return "; a sequence is written in braces";
  }
  if (found.kind === "image" && wanted.kind === "field") return `; ${CONVOLVE_HINT}`;
  if (found.kind === "field" && wanted.kind === "tensor") return "; probe it at a position, as in 'F(p)'";
  if (found.kind === "field" && wanted.kind === "field") {
    const onlyContinuity = found.dimension === wanted.dimension && sameShape(found.shape, wanted.shape);
    if (onlyContinuity) return ", which has fewer continuous derivatives";
  }
  return "";
}

/** The list itself, if nothing in it was wrong. */
export function allChecked<Item>(items: readonly (Item | undefined)[]): readonly Item[] | undefined {
  return items.includes(undefined) ? undefined : (items as readonly Item[]);
}
