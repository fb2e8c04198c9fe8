// The clause that creates the first strands. The runtime iterates over ranges of ints, and each domain is mapped to those.

import type { Block, Value } from "../../ir/code.ts";
import type { Expression, Variable } from "../typed.ts";
import { lowerAll, lowerScalar, lowerValue } from "./expressions.ts";
import { sizes, voxelAt } from "./geometry.ts";
import { voxelsOf } from "./iteration.ts";
import type { Scalars } from "./operands.ts";
import { Scope } from "./scope.ts";
import { elementsOf } from "./sequences.ts";
import { initialState } from "./strands.ts";
import type { Unit } from "./unit.ts";

export interface CreationIterator {
  readonly variable: Variable;
  /** The first and the last int of each range, as values of `initialize`. The last range runs fastest. */
  readonly bounds: readonly (readonly [Value, Value])[];
  /** The image, if the domain is its `voxels`. */
  readonly image?: number;
  /** In `create`: the variable's value, from one int of each range. */
  element(indices: Scalars): Scalars;
}

export function lowerIterator(scope: Scope, variable: Variable, domain: Expression): CreationIterator {
  const { unit, builder: b } = scope;
  const below = (count: Value): [Value, Value] => [b.int(0), b.sub(count, b.int(1))];
  b.line = domain.range.line;
  if (domain.kind === "range") {
    const bounds = [[lowerScalar(scope, domain.first), lowerScalar(scope, domain.last)] as const];
    return { variable, bounds, element: (indices) => indices };
  }
  const voxels = voxelsOf(scope, domain);
  if (voxels) {
    const { image, dimension } = voxels;
    const bounds = sizes(b, image, dimension).map(below).reverse();
    return { variable, bounds, image, element: (indices) => voxelAt(b, image, indices.toReversed()) };
  }
  // Any other domain is kept in a hidden global, and indexed.
  const kept: Variable = { ...variable, type: domain.type };
  const sequence = lowerValue(scope, domain);
  unit.writeGlobal(kept, sequence);
  return {
    variable,
    bounds: [below(elementsOf(b, sequence, domain.type).length)],
    element: ([index]) => elementsOf(b, unit.readGlobal(kept) as Scalars, domain.type).at(index),
  };
}

export function lowerCreation(unit: Unit, iterators: readonly CreationIterator[], args: readonly Expression[]): Block {
  const types = iterators.flatMap(({ bounds }) => bounds.map(() => "int" as const));
  return unit.builder.block(types, (indices) => {
    const scope = new Scope(unit);
    for (const { variable, bounds, element } of iterators)
      scope.set(variable, element(indices.splice(0, bounds.length)));
    return initialState(unit, lowerAll(scope, args));
  });
}
