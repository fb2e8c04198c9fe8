// Checks names that stand for values: variables, constants and kernels.

import type { Name, NodeOf } from "../syntax/tree.ts";
import type { Expression } from "../typed.ts";
import { BUILTIN_NAMES, KERNELS } from "./builtins.ts";
import type { Context } from "./context.ts";
import { afterAssigning } from "./flow.ts";
import { REAL } from "./type-rules.ts";

export function checkName(context: Context, name: Name): Expression | undefined {
  const { text, range } = name;
  const symbol = context.scope.find(text);
  if (!symbol) {
    const kernel = KERNELS.get(text);
    if (text === "pi") return { kind: "constant", values: [Math.PI], type: REAL, range };
    if (!kernel) return undeclaredVariable(context, name);
    return { kind: "kernel", name: kernel.name, type: { kind: "kernel", continuity: kernel.continuity }, range };
  }
  context.use(name, symbol);
  const { variable, value } = symbol;
  if (!variable) return value && { ...value, range };
  if (symbol.needs) context.requireNeeds(name, name, symbol.needs);
  if (!context.hasValue(variable)) {
    context.error(name, `'${text}' may have no value yet; assign it on every path that leads here`);
    context.flow = afterAssigning(context.flow, variable);
  }
  return { kind: "variable", variable, type: variable.type, range };
}

export function checkRelabelling(context: Context, node: NodeOf<"relabel">): Expression | undefined {
  const kernel = checkName(context, node.name);
  if (!kernel) return undefined;
  if (kernel.type.kind !== "kernel") {
    return context.error(node, `'#' relabels a kernel, but '${node.name.text}' is ${context.show(kernel.type)}`);
  }
  return { ...kernel, type: { kind: "kernel", continuity: node.continuity }, range: node.range };
}

export function undeclaredVariable(context: Context, name: Name): undefined {
  const { text } = name;
  if (context.functions.has(text) || BUILTIN_NAMES.has(text)) {
    return context.error(name, `'${text}' is a function, not a variable`);
  }
  if (context.namesStrand(name)) return context.error(name, `'${text}' is the strand, not a variable`);
  const iterator = context.tree.creation?.iterators.find((found) => found.name.text === text);
  if (iterator && name.range.line >= iterator.name.range.line) {
    return context.error(name, `'${text}' is an iterator, and the iterators' domains cannot depend on each other`);
  }
  return declaredLater(context, name) ? undefined : context.unknown(name, "variable", visibleNames(context));
}

/** Reports a global name that is used too early, and says whether it did. */
export function declaredLater(context: Context, name: Name): boolean {
  if (context.report.isFull) return false;
  const later = context.tree.declarations.find((declaration) => declaration.name.text === name.text);
  if (!later) return false;
  const declaration = `its declaration on line ${later.name.range.line}`;
  const recursion = later.kind === "function" ? "; functions cannot be recursive" : "";
  const inside = later.name.range.line <= name.range.line;
  context.error(name, `'${name.text}' can be used only after ${declaration}${inside ? recursion : ""}`);
  return true;
}

function* visibleNames(context: Context): Iterable<string> {
  yield* context.scope.names();
  yield* KERNELS.keys();
  yield* ["true", "false"];
}
