// Checks statements: their types, where they may stand, and the flow of control through them.

import type { Name, StatementNode, VariableNode } from "../syntax/tree.ts";
import type { Body, Expression, Statement } from "../typed.ts";
import type { Type } from "../types.ts";
import { applyBuiltin, checkArguments, checkOrphans } from "./applications.ts";
import { allChecked, coerce, conform } from "./coerce.ts";
import type { Context, Place } from "./context.ts";
import { checkType } from "./declared-types.ts";
import { checkExpression, checkValue, checkWhole } from "./expressions.ts";
import { afterAssigning, afterDeclaring, merge, UNREACHABLE } from "./flow.ts";
import { checkDomain } from "./iteration.ts";
import { checkName, undeclaredVariable } from "./names.ts";
import { BINARY_OPERATORS } from "./operators.ts";
import type { ValueKind, ValueSymbol } from "./symbols.ts";
import { BOOL, EMPTY, isStatic, isValueType, sameType, sequence } from "./type-rules.ts";

type StatementOf<Kind extends StatementNode["kind"]> = StatementNode & { readonly kind: Kind };

/** Checks the body of a function, a method or a global block. Afterwards the flow is that at its end or `continue`. */
export function checkBody(context: Context, place: Place, node: StatementNode): Body {
  const outer = context.place;
  context.place = place;
  context.exits = { continue: UNREACHABLE, stabilize: UNREACHABLE, die: UNREACHABLE };
  const body = checkNested(context, node);
  context.flow = merge(context.flow, context.exits.continue);
  context.place = outer;
  return body;
}

/** In a scope of its own. Statements that cannot be reached are checked, and left out. */
function checkNested(context: Context, node: StatementNode): Body {
  if (!context.descend(node)) return [];
  const body: Statement[] = [];
  context.inNewScope(() => {
    let warned = !context.flow.reachable;
    for (const statement of node.kind === "block" ? node.statements : [node]) {
      const { reachable } = context.flow;
      if (!reachable && !warned) context.report.warn(statement.range, "this statement can never be reached");
      warned = !reachable;
      const checked =
        statement.kind === "block" ? checkNested(context, statement) : [checkStatement(context, statement)];
      for (const result of checked) if (result && reachable) body.push(result);
    }
  });
  context.ascend();
  return body;
}

function checkStatement(context: Context, node: Exclude<StatementNode, { kind: "block" }>): Statement | undefined {
  const { range } = node;
  switch (node.kind) {
    case "variable":
      return checkVariable(context, node, "variable");
    case "assign":
      return checkAssignment(context, node);
    case "if": {
      const condition = checkValue(context, node.condition, BOOL, "the condition");
      const before = context.flow;
      const yes = checkNested(context, node.yes);
      const afterYes = context.flow;
      context.flow = before;
      const no = node.no ? checkNested(context, node.no) : [];
      context.flow = merge(afterYes, context.flow);
      return condition && { kind: "if", condition, yes, no, range };
    }
    case "foreach":
      return checkForeach(context, node);
    case "print": {
      const args = allChecked(
        node.args.map((arg) => checkWhole(context, () => printable(context, checkExpression(context, arg)))),
      );
      return args && { kind: "print", args, range };
    }
    case "new": {
      if (context.place.kind !== "start" && context.place.kind !== "update") misplaced(context, node);
      else refuseInGrid(context, node);
      context.stepped = true;
      context.reordered = true;
      const args = checkSpawn(context, node.name, node.args);
      return args && { kind: "new", args, range };
    }
    case "return": {
      const { place } = context;
      if (place.kind !== "function")
        context.error(node, "'return' is allowed only in functions; 'continue' ends a method");
      const value = checkValue(context, node.value, place.kind === "function" ? place.result : undefined, "the result");
      if (place.kind === "function") context.flow = UNREACHABLE;
      return value && { kind: "return", value, range };
    }
    default:
      return checkExit(context, node);
  }
}

/** A local, global or state variable. */
export function checkVariable(context: Context, node: VariableNode, kind: ValueKind): Statement | undefined {
  const { name } = node;
  let type = checkType(context, node.type);
  if (type && (kind === "state variable" || kind === "output")) type = requireValueType(context, node, type, "state");
  if (type && isStatic(type) && !node.value) {
    type = context.error(name, `'${name.text}' needs its value here, since no ${type.kind} can be assigned later`);
  }
  const value = node.value && checkValue(context, node.value, type, `the value of '${name.text}'`);
  const variable = context.declareVariable(kind, name, type);
  if (variable && !node.value) context.flow = afterDeclaring(context.flow, variable);
  return variable && { kind: "declare", variable, ...(value && { value }), range: name.range };
}

/** `subject` is what has this type, for the message. */
export function requireValueType(context: Context, node: VariableNode, type: Type, subject: string): Type | undefined {
  if (isValueType(type)) return type;
  const allowed = "a bool, an int, a string, a tensor or a sequence of those";
  return context.error(node.type, `${subject} must be ${allowed}, not ${context.show(type)}`);
}

function printable(context: Context, value: Expression | undefined): Expression | undefined {
  return !value || isValueType(value.type) ? value : context.error(value, `cannot print ${context.show(value.type)}`);
}

function checkAssignment(context: Context, node: StatementOf<"assign">): Statement | undefined {
  const { name, operator, range } = node;
  const symbol = context.scope.find(name.text);
  const obstacle = symbol && whyReadOnly(context, symbol);
  if (!symbol) undeclaredVariable(context, name);
  else context.mentions.push({ range: name.range, target: symbol });
  if (obstacle) context.error(name, `cannot assign to '${name.text}': ${obstacle}`);
  const variable = obstacle ? undefined : symbol?.variable;
  const value = checkWhole(context, () => {
    const current = operator && variable && checkName(context, name);
    const right = checkExpression(context, node.value, variable?.type);
    const result = operator
      ? applyBuiltin(context, node, operator, BINARY_OPERATORS[operator], [current, right])
      : right;
    return conform(context, result, variable?.type, `the value of '${name.text}'`);
  });
  if (variable) context.flow = afterAssigning(context.flow, variable);
  return variable && value && { kind: "assign", variable, value, range };
}

function whyReadOnly({ place, tree }: Context, { kind, variable }: ValueSymbol): string | undefined {
  if (kind === "constant") return "it is a constant";
  if (kind === "parameter" || kind === "strand parameter") return "parameters are read-only";
  if (variable && isStatic(variable.type)) return `${variable.type.kind}s are bound once, where they are declared`;
  if (variable?.role !== "global" || place.kind === "globalInitialize" || place.kind === "globalStep") return undefined;
  const blocks = tree.version === 1 ? "the 'global' block" : "the global 'initialize', 'start' and 'update' blocks";
  return `globals can change only in ${blocks}`;
}

function checkForeach(context: Context, node: StatementOf<"foreach">): Statement | undefined {
  const { name } = node.iterator;
  const type = checkType(context, node.type);
  const given = checkWhole(context, () => checkDomain(context, node.iterator.domain, type));
  const empty = type && given?.type === EMPTY && !isStatic(type);
  if (type && given && !empty && !sameType(given.type.element, type)) {
    const element = context.show(given.type.element);
    context.error(node.type, `'${name.text}' must have exactly the type of the elements, ${element}`);
  }
  const domain = empty ? coerce(context, given, sequence(type, 0)) : given;
  return context.inNewScope(() => {
    const variable = context.declareVariable("variable", name, type);
    // The loop may not run at all.
    const before = context.flow;
    const body = context.withoutStrandSets("a 'foreach'", () => checkNested(context, node.body));
    context.flow = before;
    return variable && domain && { kind: "foreach", variable, domain, body, range: node.range };
  });
}

/** `S(args)`, after `new` or in the creation clause. */
export function checkSpawn(
  context: Context,
  name: Name,
  args: StatementOf<"new">["args"],
): readonly Expression[] | undefined {
  const { strand } = context;
  return checkWhole(context, () => {
    if (strand && context.namesStrand(name)) return checkArguments(context, name, args, strand.parameters);
    if (strand) context.error(name, `there is no strand named '${name.text}'; the strand is '${strand.name.text}'`);
    return checkOrphans(context, args);
  });
}

function checkExit(context: Context, node: StatementOf<"continue" | "stabilize" | "die">): Statement | undefined {
  const { kind, range } = node;
  const place = context.place.kind;
  const allowed =
    ["start", "update", "globalStep"].includes(place) || (kind === "continue" && place === "globalInitialize");
  if (!allowed) return misplaced(context, node);
  if (kind === "die") {
    refuseInGrid(context, node);
    context.reordered = true;
  }
  if (place === "globalStep" && kind !== "continue")
    return { kind: kind === "die" ? "killAll" : "stabilizeAll", range };
  context.exits[kind] = merge(context.exits[kind], context.flow);
  context.flow = UNREACHABLE;
  return { kind, range };
}

function misplaced(context: Context, { kind, range }: StatementNode): undefined {
  const [methods, blocks] =
    context.tree.version === 1
      ? ["the 'update' method", "the 'global' block"]
      : ["the 'start' and 'update' methods", "the global blocks of those names"];
  return context.error({ range }, `'${kind}' is allowed only in ${methods}${kind === "new" ? "" : ` and ${blocks}`}`);
}

function refuseInGrid(context: Context, node: StatementNode): void {
  if (!context.tree.creation?.grid) return;
  const collection = context.tree.version === 1 ? "initially { ... }" : "create_collection";
  context.error(node, `'${node.kind}' is not allowed in a grid of strands; create them with '${collection}'`);
}
