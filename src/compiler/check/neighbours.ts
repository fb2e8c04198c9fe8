// Checks the expressions that look at other strands: `sphere`, `q.v` and the strand sets.

import type { NodeOf } from "../syntax/tree.ts";
import type { Expression, StrandSet, Variable } from "../typed.ts";
import { checkOrphans } from "./applications.ts";
import type { Context } from "./context.ts";
import { checkAs, checkExpression } from "./expressions.ts";
import type { ValueSymbol } from "./symbols.ts";
import { positionType, REAL, STRAND, sameType, sequence } from "./type-rules.ts";

const SETS: readonly StrandSet["set"][] = ["active", "stable", "all"];

export function checkSphere(context: Context, node: NodeOf<"apply">): Expression | undefined {
  const { args, range } = node;
  const position = findPosition(context, node);
  if (!position) return checkOrphans(context, args);
  if (args.length !== 1 && args.length !== 2) {
    context.error(node, "'sphere' takes a radius, or a centre and a radius");
    return checkOrphans(context, args);
  }
  context.position = position;
  context.stepped = true;
  const center = args.length === 2 ? checkAs(context, args[0], position.type, "like 'pos', the centre") : undefined;
  const radius = checkAs(context, args[args.length - 1], REAL, "the radius");
  if (!radius || (args.length === 2 && !center)) return undefined;
  return { kind: "sphere", ...(center && { center }), radius, type: sequence(STRAND), range };
}

function findPosition(context: Context, node: NodeOf<"apply">): Variable | undefined {
  if (!context.inMethod()) return context.error(node, "'sphere' is allowed only in a strand's methods");
  const symbol = context.strand?.scope.symbols.get("pos");
  if (!symbol || !isState(symbol)) return context.error(node, "'sphere' needs a state variable named 'pos'");
  symbol.used = true;
  const { variable } = symbol;
  if (!variable || [1, 2, 3].some((dimension) => sameType(variable.type, positionType(dimension)))) return variable;
  return context.error(node, `'sphere' needs 'pos' to be real, vec2 or vec3, but it is ${context.show(variable.type)}`);
}

export function checkMember(context: Context, node: NodeOf<"member">): Expression | undefined {
  const { name, range } = node;
  if (isStrandSet(context, node)) {
    const example = `sum{ e | s in ${context.strand?.name.text}.${name.text} }`;
    return context.error(node, `a set of strands can only be reduced, as in '${example}'`);
  }
  const strand = checkExpression(context, node.operand);
  if (!strand) return undefined;
  if (strand.type.kind !== "strand" || !context.strand) {
    const hint = strand.type.kind === "tensor" ? "; a vector's components are 'v[0]', 'v[1]' and so on" : "";
    return context.error(node, `'.' reads the state of a strand, but this is ${context.show(strand.type)}${hint}`);
  }
  const { symbols } = context.strand.scope;
  const symbol = symbols.get(name.text);
  if (!symbol) {
    const state = [...symbols.values()].filter(isState).map((member) => member.name.text);
    return context.unknown(name, "state variable", state);
  }
  if (!isState(symbol))
    return context.error(name, `'${name.text}' is a parameter; only state can be read from outside`);
  context.use(name, symbol);
  const { variable } = symbol;
  return variable && { kind: "member", strand, variable, type: variable.type, range };
}

/** Whether this is `S.name` for the strand `S`, and not a read through a variable that is also called `S`. */
export function isStrandSet(context: Context, { operand }: NodeOf<"member">): boolean {
  if (operand.kind !== "name" || context.scope.find(operand.name.text)?.variable?.type.kind === "strand") return false;
  return context.namesStrand(operand.name);
}

export function checkStrandSet(context: Context, node: NodeOf<"member">): StrandSet | undefined {
  const set = SETS.find((name) => name === node.name.text);
  if (!set) return context.error(node.name, "the sets of strands are 'active', 'stable' and 'all'");
  if (context.place.kind !== "globalStep") {
    const blocks = context.tree.version === 1 ? "the 'global' block" : "the global 'start' and 'update' blocks";
    return context.error(node, `a set of strands can be used only in ${blocks}`);
  }
  if (context.barsStrandSets) {
    const hint = "reduce it into a variable first";
    return context.error(node, `a set of strands cannot be used inside ${context.barsStrandSets}; ${hint}`);
  }
  return { kind: "strands", set };
}

function isState({ kind }: ValueSymbol): boolean {
  return kind === "state variable" || kind === "output";
}
