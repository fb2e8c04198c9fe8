// Checks operators, calls and probes.

import type { Range } from "../api.ts";
import { counted } from "../report.ts";
import type { ExpressionNode, Name, NodeOf } from "../syntax/tree.ts";
import type { Expression } from "../typed.ts";
import type { Type } from "../types.ts";
import { BUILTIN_NAMES, FUNCTIONS, REDUCTIONS, STRAND_COUNTS } from "./builtins.ts";
import { allChecked, CONVOLVE_HINT, coerce } from "./coerce.ts";
import { requireConstant } from "./constants.ts";
import type { Context } from "./context.ts";
import { checkAs, checkExpression } from "./expressions.ts";
import { checkReduction } from "./iteration.ts";
import { declaredLater } from "./names.ts";
import { checkSphere } from "./neighbours.ts";
import { BINARY_OPERATORS, UNARY_OPERATORS } from "./operators.ts";
import { type Overloads, resolve } from "./signatures.ts";
import type { FunctionSymbol } from "./symbols.ts";
import { BOOL, INT, isDynamic, positionType, sequence, tensor } from "./type-rules.ts";

type Applied = Extract<Expression, { kind: "builtin" }>;

/** Chooses among a built-in's overloads. `label` is its name or symbol. */
export function applyBuiltin(
  context: Context,
  { range }: { readonly range: Range },
  label: string,
  overloads: Overloads,
  operands: readonly (Expression | undefined)[],
  expected?: Type,
): Applied | undefined {
  const args = allChecked(operands);
  if (!args) return undefined;
  const types = args.map((arg) => arg.type);
  const match = resolve(overloads, types, expected);
  if (!match) {
    const names = types.map((type) => context.show(type));
    const given = names.length > 2 ? `(${names.join(", ")})` : names.join(" and ") || "nothing";
    return context.error({ range }, `cannot apply '${label}' to ${given}: it takes ${overloads.takes}`);
  }
  const coerced = args.map((arg, index) => coerce(context, arg, match.parameters[index]));
  return { kind: "builtin", name: match.name, args: coerced, type: match.result, range };
}

export function checkUnary(context: Context, node: NodeOf<"unary">): Expression | undefined {
  const { operator } = node;
  const name = operator.startsWith("∇") && node.operand.kind === "name" ? node.operand.name.text : "";
  if (!context.scope.find(name) && (BUILTIN_NAMES.has(name) || context.functions.has(name))) {
    return context.error(node, `'${operator}' binds tighter than a call; write '${operator}(${name}(...))'`);
  }
  const operand = checkExpression(context, node.operand);
  const label = operator === "|" ? "|...|" : operator;
  const result = applyBuiltin(context, node, label, UNARY_OPERATORS[operator], [operand]);
  return requireSmoothness(context, label, result);
}

/** Refuses the derivative of a field that has none. Any other result passes. */
function requireSmoothness(context: Context, label: string, result: Applied | undefined): Expression | undefined {
  const field = result?.args[0]?.type;
  if (!result || field?.kind !== "field" || field.continuity > 0) return result;
  const fact = `${context.show(field)} has no continuous derivative`;
  if (result.name === "derivative" || result.name === "curl") {
    return context.error(result, `cannot apply '${label}': ${fact}; use a smoother kernel`);
  }
  if (result.name === "divergence") context.report.warn(result.range, `${fact}, so its divergence may jump`);
  return result;
}

export function checkBinary(context: Context, node: NodeOf<"binary">, expected?: Type): Expression | undefined {
  const { operator, range } = node;
  if (operator === "..") {
    const first = checkAs(context, node.left, INT, "the start of a range");
    const last = checkAs(context, node.right, INT, "the end of a range");
    return first && last && { kind: "range", first, last, type: sequence(INT), range };
  }
  if (operator === "&&" || operator === "||") {
    const condition = checkAs(context, node.left, BOOL, `an operand of '${operator}'`);
    const right = checkAs(context, node.right, BOOL, `an operand of '${operator}'`);
    const decided: Expression = { kind: "constant", values: [operator === "||"], type: BOOL, range };
    const [yes, no] = operator === "&&" ? [right, decided] : [decided, right];
    return condition && yes && no && { kind: "conditional", condition, yes, no, type: BOOL, range };
  }
  const left = checkExpression(context, node.left, operator === "@" ? expected : undefined);
  const beside = left && isDynamic(left.type) ? left.type : expected;
  let right = checkExpression(context, node.right, operator === "@" ? beside : undefined);
  if (operator === "^" && left?.type.kind === "field" && right?.type.kind === "int") {
    right = requireConstant(context, right, "the exponent of a field");
  }
  return applyBuiltin(context, node, operator, BINARY_OPERATORS[operator], [left, right], expected);
}

/** A visible variable wins over a function of its name, and the program's function over a built-in one. */
export function checkApplication(context: Context, node: NodeOf<"apply">): Expression | undefined {
  if (node.callee.kind !== "name") return checkProbe(context, node);
  const { name } = node.callee;
  // A comprehension is no position, so `sum{...}` can mean nothing else even beside a variable called `sum`.
  if (context.scope.find(name.text) && node.args[0]?.kind !== "comprehension") return checkProbe(context, node);
  const own = context.functions.get(name.text);
  if (own) return checkCall(context, node, name, own);
  if (name.text === "sphere") return checkSphere(context, node);
  const overloads = FUNCTIONS.get(name.text);
  const reduction = REDUCTIONS.find((how) => how === name.text);
  if (reduction && (node.args.length === 1 || !overloads)) return checkReduction(context, node, reduction);
  if (!overloads) {
    if (context.scope.find(name.text)) return checkProbe(context, node);
    if (!declaredLater(context, name)) context.unknown(name, "function or field", callableNames(context));
    return checkOrphans(context, node.args);
  }
  const args = node.args.map((arg) => checkExpression(context, arg));
  const result = applyBuiltin(context, node, name.text, overloads, args);
  if (result && STRAND_COUNTS.includes(result.name)) context.noteStrandCount();
  return requireSmoothness(context, name.text, result);
}

function* callableNames(context: Context): Iterable<string> {
  yield* context.functions.keys();
  yield* context.scope.names();
  yield* BUILTIN_NAMES;
}

function checkProbe(context: Context, node: NodeOf<"apply">): Expression | undefined {
  const field = checkExpression(context, node.callee);
  if (!field) return checkOrphans(context, node.args);
  const { type } = field;
  if (type.kind !== "field") {
    const name = node.callee.kind === "name" ? node.callee.name.text : undefined;
    const hides = name && (context.functions.has(name) || BUILTIN_NAMES.has(name));
    const convolve = type.kind === "image" ? `; ${CONVOLVE_HINT}` : "";
    const hint = hides ? "; the variable hides the function of that name" : convolve;
    context.error(
      field,
      `only a field can be probed, but ${name ? `'${name}'` : "this"} is ${context.show(type)}${hint}`,
    );
    return checkOrphans(context, node.args);
  }
  if (node.args.length !== 1) {
    context.error(node, `a field is probed at one position, but here are ${counted(node.args.length, "argument")}`);
    return checkOrphans(context, node.args);
  }
  const subject = `the position in a ${type.dimension}-D field`;
  const position = checkAs(context, node.args[0], positionType(type.dimension), subject);
  return position && { kind: "probe", field, position, type: tensor(type.shape), range: node.range };
}

function checkCall(
  context: Context,
  node: NodeOf<"apply">,
  name: Name,
  symbol: FunctionSymbol,
): Expression | undefined {
  context.use(name, symbol);
  const { definition: callee, needs } = symbol;
  if (!callee) return checkOrphans(context, node.args);
  context.requireNeeds(node, name, needs);
  const parameters = callee.parameters.map((parameter) => parameter.type);
  const args = checkArguments(context, name, node.args, parameters);
  return args && { kind: "call", callee, args, type: callee.result, range: node.range };
}

/** Of a function or of the strand. */
export function checkArguments(
  context: Context,
  callee: Name,
  args: readonly ExpressionNode[],
  parameters: readonly (Type | undefined)[],
): readonly Expression[] | undefined {
  if (args.length !== parameters.length) {
    context.error(callee, `'${callee.text}' takes ${counted(parameters.length, "argument")}, not ${args.length}`);
    return checkOrphans(context, args);
  }
  const subject = (index: number): string => `argument ${index + 1} of '${callee.text}'`;
  return allChecked(args.map((arg, index) => checkAs(context, arg, parameters[index], subject(index))));
}

/** Checks the operands of something that is itself wrong. */
export function checkOrphans(context: Context, nodes: readonly ExpressionNode[]): undefined {
  for (const node of nodes) checkExpression(context, node);
  return undefined;
}
