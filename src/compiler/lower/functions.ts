// Calls. A function of values becomes a function of the IR; one that takes or gives a field is expanded at each call.

import type { Block } from "../../ir/code.ts";
import type { FunctionDefinition } from "../typed.ts";
import { isValueType, type Operand, placeholder, type Scalars, scalarTypes } from "./operands.ts";
import { Scope } from "./scope.ts";
import { lowerBody } from "./statements.ts";
import type { Unit } from "./unit.ts";

export function lowerCall(unit: Unit, callee: FunctionDefinition, args: readonly Operand[]): Operand {
  const ofValues = isValueType(callee.result) && callee.parameters.every(({ type }) => isValueType(type));
  if (unit.expandsCalls || !ofValues) return expand(unit, callee, args);
  const index = unit.numberOf(callee);
  return unit.builder.statement({ op: "call", callee: index }, (args as Scalars[]).flat(), scalarTypes(callee.result));
}

export function lowerFunction(unit: Unit, definition: FunctionDefinition): Block {
  const types = definition.parameters.map(({ type }) => scalarTypes(type));
  return unit.builder.block(types.flat(), (params) => {
    const args = types.map(({ length }) => params.splice(0, length));
    return expand(unit, definition, args) as Scalars;
  });
}

function expand(unit: Unit, { parameters, result, body }: FunctionDefinition, args: readonly Operand[]): Operand {
  const { builder } = unit;
  const scope = new Scope(unit);
  for (const [index, parameter] of parameters.entries()) scope.set(parameter, args[index]);
  if (isValueType(result)) scope.set("result", placeholder(builder, result));
  const line = builder.line;
  lowerBody(scope, body);
  builder.line = line;
  return scope.get("result");
}
