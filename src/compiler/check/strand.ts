// Checks the strand's definition, and the clause that creates the first strands.

import type { CreationNode, MethodNode, StrandNode } from "../syntax/tree.ts";
import type { Body, Creation, StrandDefinition, Variable } from "../typed.ts";
import { allChecked } from "./coerce.ts";
import type { Context } from "./context.ts";
import { checkType } from "./declared-types.ts";
import { checkWhole } from "./expressions.ts";
import { merge, UNREACHABLE } from "./flow.ts";
import { checkDomain } from "./iteration.ts";
import { checkBody, checkSpawn, checkVariable } from "./statements.ts";
import { baseType, scalarCount } from "./type-rules.ts";

export function checkStrand(context: Context, node: StrandNode): StrandDefinition | undefined {
  const outside = context.flow;
  const definition = context.inNewScope(() => {
    const types = node.parameters.map(({ type }) => checkType(context, type));
    const parameters = allChecked(
      node.parameters.map(({ name }, index) => context.declareVariable("strand parameter", name, types[index])),
    );
    context.strand = { name: node.name, scope: context.scope, parameters: types };
    context.namesStrand(node.name);
    const state = checkState(context, node);
    const { start, update, stabilize } = checkMethods(context, node);
    const { position } = context;
    return parameters && update && { parameters, ...state, start, update, stabilize, position };
  });
  context.flow = outside;
  return definition;
}

function checkState(context: Context, node: StrandNode): Pick<StrandDefinition, "state" | "outputs" | "initialize"> {
  const state: Variable[] = [];
  const outputs: Variable[] = [];
  context.place = { kind: "state" };
  const declarations = node.state.flatMap((member) => {
    const declaration = checkVariable(context, member, member.output ? "output" : "state variable");
    if (declaration?.kind !== "declare") return [];
    state.push(declaration.variable);
    if (member.output) outputs.push(declaration.variable);
    return [declaration];
  });
  const block = node.initialize ? checkBody(context, context.place, node.initialize) : [];
  context.place = { kind: "declarations" };
  if (!node.state.some((member) => member.output)) {
    context.error(node.name, `'${node.name.text}' needs at least one state variable marked 'output'`);
  }
  for (const output of outputs) {
    if (baseType(output.type).kind === "string")
      context.error(output, "an output is an array of numbers, and cannot hold strings");
    else if (scalarCount(output.type) === 0) context.error(output, "an output must hold at least one value");
  }
  context.requireAssigned(outputs, "the strand's");
  return { state, outputs, initialize: [...declarations, ...block] };
}

/** In the order in which they run, since a state variable may get its first value in an earlier method. */
function checkMethods(context: Context, node: StrandNode): Partial<Record<MethodNode["kind"], Body>> {
  const bodies: Partial<Record<MethodNode["kind"], Body>> = {};
  const initialized = context.flow;
  let entry = initialized;
  let stabilizing = UNREACHABLE;
  for (const kind of ["start", "update", "stabilize"] as const) {
    if (kind === "stabilize" && stabilizing.reachable) entry = stabilizing;
    for (const method of node.methods.filter((found) => found.kind === kind)) {
      if (bodies[kind]) context.error(method, `the strand already has its '${kind}' method`);
      context.flow = entry;
      bodies[kind] = checkBody(context, { kind }, method.body);
      const { stabilize, die } = context.exits;
      stabilizing = merge(stabilizing, stabilize);
      if (kind === "start" && context.flow.reachable) entry = context.flow;
      if (kind === "update" && !stabilize.reachable && !die.reachable) {
        context.report.warn(
          method.range,
          "'update' never reaches 'stabilize' or 'die', so something else must end the run",
        );
      }
    }
  }
  if (!bodies.update) context.error(node.name, `'${node.name.text}' needs an 'update' method`);
  return bodies;
}

export function checkCreation(context: Context, node: CreationNode): Creation | undefined {
  // All domains come first, since none may mention another's variable.
  const domains = node.iterators.map(({ domain }) => checkWhole(context, () => checkDomain(context, domain)));
  const voxels = domains.find((domain) => domain?.kind === "builtin" && domain.name === "voxels");
  if (voxels && node.grid && domains.length > 1) {
    context.error(voxels, "a grid over 'voxels' has the image's axes, so it can have no other iterator");
  }
  return context.inNewScope(() => {
    const iterators = allChecked(
      node.iterators.map(({ name }, index) => {
        const domain = domains[index];
        const variable = context.declareVariable("variable", name, domain?.type.element);
        return variable && domain && { variable, domain };
      }),
    );
    const args = checkSpawn(context, node.name, node.args);
    return iterators && args && { grid: node.grid, args, iterators };
  });
}
