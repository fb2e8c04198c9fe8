// Checks comprehensions and reductions, and the domains that they share with loops and creation.

import type { ExpressionNode, IteratorNode, NodeOf } from "../syntax/tree.ts";
import type { Expression, Reduction, StrandSet, Variable } from "../typed.ts";
import type { SequenceType, Type } from "../types.ts";
import { checkOrphans } from "./applications.ts";
import { coerce } from "./coerce.ts";
import type { Context } from "./context.ts";
import { sequenceOf } from "./declared-types.ts";
import { checkExpression } from "./expressions.ts";
import { checkStrandSet, isStrandSet } from "./neighbours.ts";
import { isReal, REAL, STRAND, sequence } from "./type-rules.ts";

export type Domain = Expression & { readonly type: SequenceType };

/** `element` is the type of the loop's variable, where one is written. */
export function checkDomain(context: Context, node: ExpressionNode, element?: Type): Domain | undefined {
  const domain = checkExpression(context, node, element && sequence(element));
  if (!domain || domain.type.kind === "sequence") return domain as Domain | undefined;
  return context.error(node, `only a sequence can be iterated over, but this is ${context.show(domain.type)}`);
}

export function checkComprehension(context: Context, node: NodeOf<"comprehension">): Expression | undefined {
  const domain = checkDomain(context, node.iterator.domain);
  const each = checkEach(context, node.iterator, domain?.type.element, node.body);
  const type = each && sequenceOf(context, node, each.body.type);
  return domain && each && type && { kind: "comprehension", ...each, domain, type, range: node.range };
}

interface Each {
  readonly variable: Variable;
  readonly body: Expression;
}

function checkEach(
  context: Context,
  { name }: IteratorNode,
  type: Type | undefined,
  node: ExpressionNode,
): Each | undefined {
  return context.inNewScope(() => {
    const variable = context.declareVariable("variable", name, type);
    const body = checkExpression(context, node);
    return variable && body && { variable, body };
  });
}

export function checkReduction(context: Context, node: NodeOf<"apply">, how: Reduction): Expression | undefined {
  if (node.args.length !== 1) {
    context.error(node, `'${how}' takes one sequence, as in '${how}{ e | x in s }'`);
    return checkOrphans(context, node.args);
  }
  const reduced = checkReduced(context, node.args[0]);
  if (!reduced) return undefined;
  const { type } = reduced.body;
  const logical = how === "all" || how === "exists";
  if (logical ? type.kind !== "bool" : type.kind !== "int" && !isReal(type)) {
    return context.error(reduced.body, `'${how}' reduces ${logical ? "bools" : "numbers"}, not ${context.show(type)}`);
  }
  const body = how === "mean" ? coerce(context, reduced.body, REAL) : reduced.body;
  return { kind: "reduction", how, ...reduced, body, type: body.type, range: node.range };
}

function checkReduced(context: Context, node: ExpressionNode): (Each & { domain: Expression | StrandSet }) | undefined {
  if (node.kind !== "comprehension") {
    const domain = checkDomain(context, node);
    if (!domain) return undefined;
    const { range } = node;
    const variable: Variable = { name: "element", type: domain.type.element, role: "local", range };
    return { variable, domain, body: { kind: "variable", variable, type: variable.type, range } };
  }
  const { iterator, body } = node;
  const overStrands = iterator.domain.kind === "member" && isStrandSet(context, iterator.domain) && iterator.domain;
  const domain = overStrands ? checkStrandSet(context, overStrands) : checkDomain(context, iterator.domain);
  const element = domain && domain.kind !== "strands" ? domain.type.element : overStrands ? STRAND : undefined;
  const check = (): Each | undefined => checkEach(context, iterator, element, body);
  const each = overStrands ? context.withoutStrandSets("another reduction over strands", check) : check();
  return domain && each && { ...each, domain };
}
