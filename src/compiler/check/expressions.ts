// Checks expressions. Types are found bottom-up; only loads and `{}` take theirs from the context.

import type { Literal } from "../../ir/instructions.ts";
import type { ExpressionNode, NodeOf } from "../syntax/tree.ts";
import type { Expression } from "../typed.ts";
import type { Type } from "../types.ts";
import { checkFilled, checkSequence, checkSubscript, checkTensor } from "./aggregates.ts";
import { checkApplication, checkBinary, checkUnary } from "./applications.ts";
import { coerce, conform } from "./coerce.ts";
import { fitsInt } from "./constants.ts";
import type { Context } from "./context.ts";
import { withinLimits } from "./declared-types.ts";
import { checkComprehension } from "./iteration.ts";
import { checkLoad } from "./loads.ts";
import { checkName, checkRelabelling } from "./names.ts";
import { checkMember } from "./neighbours.ts";
import { BOOL, commonType, INT, isValueType, REAL, STRING } from "./type-rules.ts";

/** Runs the check of an expression that is part of no other, once for each choice of its images' shapes that it needs. */
export function checkWhole<Result>(context: Context, check: () => Result): Result {
  const { report, shapeChoices, oversized, flow } = context;
  const errorsBefore = report.errorCount;
  const withdraw = report.checkpoint();
  shapeChoices.reset();
  let result = check();
  // If no choice fits, the last attempt is with the likeliest again, so that the errors speak of that one.
  for (let more = shapeChoices.anyOpen; more && report.errorCount > errorsBefore; ) {
    more = shapeChoices.advance();
    withdraw();
    oversized.clear();
    context.flow = flow;
    result = check();
  }
  reportOversized(context);
  return result;
}

export function reportOversized(context: Context): void {
  const bits = context.options.longInt ? "64 bits" : "32 bits (64 with --long-int)";
  for (const literal of context.oversized) context.error(literal, `this number does not fit an int, which has ${bits}`);
  if (context.oversized.size > 0) context.oversized.clear();
}

/** Checks a whole expression that must have a given type. */
export function checkValue(
  context: Context,
  node: ExpressionNode,
  type: Type | undefined,
  subject: string,
): Expression | undefined {
  return checkWhole(context, () => checkAs(context, node, type, subject));
}

/** Checks a part of an expression that must have a given type. `subject` says what the part is, for the message. */
export function checkAs(
  context: Context,
  node: ExpressionNode,
  type: Type | undefined,
  subject: string,
): Expression | undefined {
  return conform(context, checkExpression(context, node, type), type, subject);
}

/** Visits every part, even after an error, so that all errors and all loads are found. */
export function checkExpression(context: Context, node: ExpressionNode, expected?: Type): Expression | undefined {
  if (!context.descend(node)) return undefined;
  const expression = checkForm(context, node, expected);
  context.ascend();
  if (!expression || !withinLimits(context, node, expression.type)) return undefined;
  context.expressions.push(expression);
  return expression;
}

function checkForm(context: Context, node: ExpressionNode, expected: Type | undefined): Expression | undefined {
  switch (node.kind) {
    case "literal":
      return literal(context, node, node.value);
    case "name":
      return checkName(context, node.name);
    case "relabel":
      return checkRelabelling(context, node);
    case "unary": {
      // The least int can be written only with its sign.
      const value = node.operator === "-" && node.operand.kind === "literal" ? node.operand.value : undefined;
      if (typeof value === "bigint" || typeof value === "number") return literal(context, node, -value);
      return checkUnary(context, node);
    }
    case "binary":
      return checkBinary(context, node, expected);
    case "conditional":
      return checkConditional(context, node, expected);
    case "apply":
      return checkApplication(context, node);
    case "subscript":
      return checkSubscript(context, node);
    case "member":
      return checkMember(context, node);
    case "tensor":
      return checkTensor(context, node);
    case "sequence":
      return checkSequence(context, node);
    case "comprehension":
      return checkComprehension(context, node);
    case "toReal": {
      const operand = checkExpression(context, node.operand);
      if (operand && operand.type.kind !== "int") {
        return context.error(operand, `'real' converts an int, but this is ${context.show(operand.type)}`);
      }
      return operand && { ...coerce(context, operand, REAL), range: node.range };
    }
    case "filled":
      return checkFilled(context, node);
    case "load":
      return checkLoad(context, node, expected);
  }
}

function literal(context: Context, { range }: ExpressionNode, value: Literal): Expression {
  const type =
    typeof value === "bigint" ? INT : typeof value === "number" ? REAL : typeof value === "string" ? STRING : BOOL;
  const constant: Expression = { kind: "constant", values: [value], type, range };
  if (!fitsInt(value, context.options.longInt)) context.oversized.add(constant);
  return constant;
}

function checkConditional(context: Context, node: NodeOf<"conditional">, expected?: Type): Expression | undefined {
  const yes = checkExpression(context, node.yes, expected);
  const condition = checkAs(context, node.condition, BOOL, "the condition");
  const no = checkExpression(context, node.no, expected ?? yes?.type);
  if (!yes || !condition || !no) return undefined;
  const type = commonType(yes.type, no.type);
  if (!type) {
    const types = `${context.show(yes.type)} and ${context.show(no.type)}`;
    return context.error(node, `both sides of 'if ... else' must have one type, but they are ${types}`);
  }
  if (!isValueType(type)) return context.error(node, `'if ... else' chooses between values, not ${context.show(type)}`);
  const { range } = node;
  return {
    kind: "conditional",
    condition,
    yes: coerce(context, yes, type),
    no: coerce(context, no, type),
    type,
    range,
  };
}
