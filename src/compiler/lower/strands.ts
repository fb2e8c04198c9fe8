// A strand's creation and methods. Its parameters are part of its state, until pruning finds them unused.

import type { Block } from "../../ir/code.ts";
import { STATUS, slotTypes } from "../../ir/program.ts";
import type { Body, StrandDefinition, Variable } from "../typed.ts";
import type { Operand, Scalars } from "./operands.ts";
import { Scope } from "./scope.ts";
import { lowerBody } from "./statements.ts";
import type { Unit } from "./unit.ts";

function variablesOf(unit: Unit): Variable[] {
  const { parameters, state } = unit.strand as StrandDefinition;
  return [...parameters, ...state];
}

function stateOf(scope: Scope): Scalars {
  const { unit } = scope;
  return variablesOf(unit).flatMap((variable) =>
    unit.state.contents(variable, scope.get(variable)).flatMap(({ values }) => values),
  );
}

export function bySlot(unit: Unit, state: Scalars): Scalars[] {
  const rest = [...state];
  return unit.state.slots.map(({ count }) => rest.splice(0, count));
}

/** The first call gives the state its slots. */
export function initialState(unit: Unit, args: readonly Operand[]): Scalars {
  const { parameters, initialize } = unit.strand as StrandDefinition;
  const scope = new Scope(unit).set("result", []);
  for (const [index, parameter] of parameters.entries()) scope.set(parameter, args[index]);
  const line = unit.builder.line;
  lowerBody(scope, initialize);
  unit.builder.line = line;
  return stateOf(scope);
}

export function lowerMethod(unit: Unit, body: Body, yieldsStatus: boolean): Block {
  const b = unit.builder;
  unit.requireRoom(unit.state.slots.reduce((scalars, { count }) => scalars + count, 0));
  return b.block(slotTypes(unit.state.slots), (params) => {
    const state = bySlot(unit, params);
    const scope = new Scope(unit).set("result", yieldsStatus ? [b.constant(STATUS.active)] : []);
    for (const variable of variablesOf(unit))
      scope.set(
        variable,
        unit.state.load(variable, (slot) => state[slot]),
      );
    lowerBody(scope, body);
    return [...(scope.get("result") as Scalars), ...stateOf(scope)];
  });
}
