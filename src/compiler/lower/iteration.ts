// Loops over sequences, and reductions. Ranges and spheres are walked without being built.

import { type Block, typesOf, type Value } from "../../ir/code.ts";
import { slotTypes } from "../../ir/program.ts";
import type { Expression, StrandSet, Variable } from "../typed.ts";
import { accumulator, SAFE_SUM_FACTOR } from "./accumulators.ts";
import { lowerExpression, lowerScalar, lowerValue } from "./expressions.ts";
import { voxelElements } from "./geometry.ts";
import type { ImageOperand, Operand, Scalars } from "./operands.ts";
import { type Key, Scope } from "./scope.ts";
import { coerce, type Elements, elementsOf, fixedType, loop } from "./sequences.ts";
import { bySlot } from "./strands.ts";

type ReductionExpression = Extract<Expression, { kind: "reduction" }>;

/** The image, if the sequence is its `voxels`. */
export function voxelsOf(scope: Scope, sequence: Expression): { image: number; dimension: number } | undefined {
  if (sequence.kind !== "builtin" || sequence.name !== "voxels") return undefined;
  const { image } = lowerExpression(scope, sequence.args[0]) as ImageOperand;
  return { image, dimension: scope.unit.images[image].dimension };
}

/** Opens a sequence for reading. A dynamic one whose length is plain to see is not built. */
export function lowerElements(scope: Scope, sequence: Expression): Elements {
  const b = scope.builder;
  const voxels = voxelsOf(scope, sequence);
  if (voxels) return voxelElements(b, voxels.image, voxels.dimension);
  if (sequence.kind === "constant") {
    const scalars = sequence.values.map((literal) => b.constant(literal));
    return elementsOf(b, scalars, fixedType(sequence.type, scalars.length));
  }
  if (sequence.kind === "coerce" && sequence.type.kind === "sequence") {
    const from = sequence.operand.type;
    const to = { ...sequence.type, length: from.kind === "sequence" ? from.length : undefined };
    return elementsOf(b, coerce(b, lowerValue(scope, sequence.operand), from, to), to);
  }
  return elementsOf(b, lowerValue(scope, sequence), sequence.type);
}

/** `step` gives whether to go on, and then the next carried values. */
export function iterate(
  scope: Scope,
  domain: Expression,
  initial: Scalars,
  step: (element: Scalars, carried: Scalars) => Scalars,
): Scalars {
  const b = scope.builder;
  const direct = (item: Value, carried: Scalars): Scalars => step([item], carried);
  if (domain.kind === "range") {
    return loop(b, "for", [lowerScalar(scope, domain.first), lowerScalar(scope, domain.last)], initial, direct);
  }
  if (domain.kind === "sphere") {
    const position = scope.unit.strand?.position as Variable;
    const center = domain.center ? lowerValue(scope, domain.center) : (scope.get(position) as Scalars);
    return loop(b, "sphere", [...center, lowerScalar(scope, domain.radius)], initial, direct);
  }
  const { length, at } = lowerElements(scope, domain);
  return loop(b, "for", [b.int(0), b.sub(length, b.int(1))], initial, (index, carried) => step(at(index), carried));
}

/** A loop that always runs to its end. */
export function fold(
  scope: Scope,
  domain: Expression,
  initial: Scalars,
  step: (element: Scalars, carried: Scalars) => Scalars,
): Scalars {
  return iterate(scope, domain, initial, (element, carried) => [
    scope.builder.constant(true),
    ...step(element, carried),
  ]);
}

export function lowerLength(scope: Scope, sequence: Expression): Scalars {
  const b = scope.builder;
  if (sequence.kind !== "sphere") return [lowerElements(scope, sequence).length];
  return fold(scope, sequence, [b.int(0)], (_, [count]) => [b.add(count, b.int(1))]);
}

/** Over strands, bools are reduced as 0 and 1, and a mean is a sum at first. */
const OVER_STRANDS = {
  all: "min",
  exists: "max",
  sum: "sum",
  mean: "sum",
  product: "product",
  max: "max",
  min: "min",
} as const;

export function lowerReduction(scope: Scope, reduction: ReductionExpression): Scalars {
  const b = scope.builder;
  const { how, variable, domain, body } = reduction;
  if (domain.kind === "strands") return [reduceStrands(scope, reduction, domain)];
  const { start, add, result } = accumulator(b, how, body.type.kind === "int");
  const step = (element: Scalars, carried: Scalars): Scalars =>
    add(carried, lowerScalar(scope.inner().set(variable, element), body));
  return [result(fold(scope, domain, start, step))];
}

/** The scope of a term. It runs where the strands are, so the block's locals reach it through hidden globals. */
class TermScope extends Scope {
  readonly passed = new Map<Variable, { readonly global: Variable; readonly operand: Operand }>();
  readonly #block: Scope;

  constructor(block: Scope) {
    super(block.unit);
    this.#block = block;
  }

  override find(key: Key): Operand | undefined {
    const own = super.find(key);
    if (own || typeof key === "string") return own;
    const operand = this.#block.find(key);
    if (!operand) return undefined;
    const global = this.passed.get(key)?.global ?? { ...key };
    this.passed.set(key, { global, operand });
    this.unit.globals.allocate(global, operand);
    return this.unit.readGlobal(global);
  }
}

function reduceStrands(scope: Scope, reduction: ReductionExpression, { set }: StrandSet): Value {
  const b = scope.builder;
  const { how, body } = reduction;
  const reduce = (adapt: (term: Value) => Value): Value => {
    const term = lowerTerm(scope, reduction, adapt);
    const action = { op: "reduce", term: scope.unit.terms.push(term) - 1, how: OVER_STRANDS[how], set } as const;
    return b.statement(action, [], typesOf(term.yields))[0];
  };
  if (how === "all" || how === "exists") {
    return b.op(
      "lt",
      b.int(0),
      reduce((term) => b.select(term, b.int(1), b.int(0))),
    );
  }
  const total = reduce((term) => term);
  if (OVER_STRANDS[how] !== "sum" || body.type.kind === "int") return total;
  const count = how === "mean" ? b.op("real", b.statement({ op: "count", set }, [], ["int"])[0]) : b.constant(1);
  // A sum that overflowed on the way is taken again, from smaller terms.
  const factor = b.constant(SAFE_SUM_FACTOR);
  return b.branch(
    b.op("lt", b.op("abs", total), b.constant(Infinity)),
    () => [b.div(total, count)],
    () => [
      b.div(
        b.div(
          reduce((term) => b.mul(term, factor)),
          count,
        ),
        factor,
      ),
    ],
  )[0];
}

function lowerTerm(scope: Scope, { variable, body }: ReductionExpression, adapt: (term: Value) => Value): Block {
  const { unit, builder: b } = scope;
  const inner = new TermScope(scope);
  const place = unit.place;
  unit.place = "readOnly";
  const term = b.block(slotTypes(unit.state.slots), (state) => {
    inner.reduced = bySlot(unit, state);
    return [adapt(lowerScalar(inner.set(variable, [b.zero("strand")]), body))];
  });
  unit.place = place;
  for (const { global, operand } of inner.passed.values()) unit.writeGlobal(global, operand);
  return term;
}
