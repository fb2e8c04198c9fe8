// Decides which expressions are constant, and finds their values.

import type { Literal } from "../../ir/instructions.ts";
import { evaluateConstant } from "../lower/constant.ts";
import type { Expression } from "../typed.ts";
import type { Context } from "./context.ts";
import { isDynamic, isStatic, scalarCount, sequence } from "./type-rules.ts";

export type Constant = Extract<Expression, { kind: "constant" }>;

/** The first part of an expression whose value is known only at run time. */
export function runTimePart(expression: Expression): Expression | undefined {
  const operands = isStatic(expression.type) ? undefined : operandsOfPureForm(expression);
  if (!operands) return expression;
  for (const operand of operands) {
    const part = runTimePart(operand);
    if (part) return part;
  }
  return undefined;
}

/** Absent for the forms that are not constant even if all their operands are. */
function operandsOfPureForm(expression: Expression): readonly Expression[] | undefined {
  switch (expression.kind) {
    case "constant":
      return [];
    case "coerce":
      return [expression.operand];
    case "builtin":
      // Those without arguments count strands.
      return expression.args.length > 0 && !expression.name.startsWith("random") ? expression.args : undefined;
    case "stack":
      return expression.slices;
    case "slice":
      return [expression.operand, ...expression.indices.filter((index) => typeof index === "object")];
    case "badSlice":
      return [expression.standIn];
    case "sequence":
      return expression.elements;
    case "element":
      return [expression.sequence, expression.index];
    case "range":
      return [expression.first, expression.last];
    case "conditional":
      return [expression.condition, expression.yes, expression.no];
    default:
      return undefined;
  }
}

/** `subject` is what has to be constant, for the message. */
export function requireConstant(
  context: Context,
  expression: Expression | undefined,
  subject: string,
): Constant | undefined {
  if (!expression || expression.kind === "constant") return expression;
  const part = runTimePart(expression);
  if (part) {
    const culprit = part.kind === "variable" ? `'${part.variable.name}'` : "this";
    return context.error(part, `${subject} must be constant, but ${culprit} is known only when the program runs`);
  }
  const { double, longInt } = context.options;
  const result = evaluateConstant(expression, { realBits: double ? 64 : 32, intBits: longInt ? 64 : 32 });
  if ("problem" in result) return context.error(expression, `cannot work out ${subject}: ${result.problem}`);
  return { kind: "constant", values: result.values, type: expression.type, range: expression.range };
}

/** A constant as an operand. Only an input's default may be a dynamic sequence outright. */
export function asOperand(constant: Constant): Expression {
  const { type, values, range } = constant;
  if (!isDynamic(type)) return constant;
  const fixed = sequence(type.element, values.length / scalarCount(type.element));
  return { kind: "coerce", operand: { ...constant, type: fixed }, type, range };
}

export function fitsInt(value: Literal, longInt: boolean): boolean {
  return typeof value !== "bigint" || BigInt.asIntN(longInt ? 64 : 32, value) === value;
}
