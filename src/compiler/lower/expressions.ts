// Lowers expressions, left to right.

import type { Value } from "../../ir/code.ts";
import type { Expression, Variable } from "../typed.ts";
import { lift, lowerBuiltin } from "./builtins.ts";
import { type Field, formula, Site } from "./fields.ts";
import { lowerCall } from "./functions.ts";
import { fold, lowerElements, lowerLength, lowerReduction } from "./iteration.ts";
import {
  type ImageOperand,
  isScalars,
  isValueType,
  type Operand,
  placeholder,
  type Scalars,
  shapeOf,
  split,
  times,
} from "./operands.ts";
import { draw } from "./random.ts";
import { Refusal } from "./refusal.ts";
import { Scope } from "./scope.ts";
import { append, checkIndex, coerce, fixedType, pick } from "./sequences.ts";
import { scale } from "./tensors.ts";

export function lowerExpression(scope: Scope, expression: Expression): Operand {
  try {
    scope.unit.requireRoom(0);
    const operand = lowerForm(scope, expression);
    scope.unit.countExpression(isScalars(operand) ? operand.length : 0);
    return operand;
  } catch (error) {
    if (error instanceof Refusal) error.range ??= expression.range;
    throw error;
  }
}

/** For an expression of a value type. */
export function lowerValue(scope: Scope, expression: Expression): Scalars {
  return lowerExpression(scope, expression) as Scalars;
}

export function lowerScalar(scope: Scope, expression: Expression): Value {
  return lowerValue(scope, expression)[0];
}

export function lowerAll(scope: Scope, expressions: readonly Expression[]): Operand[] {
  return expressions.map((expression) => lowerExpression(scope, expression));
}

function lowerForm(scope: Scope, e: Expression): Operand {
  const { unit, builder: b } = scope;
  switch (e.kind) {
    case "constant": {
      const scalars = e.values.map((literal) => b.constant(literal));
      const written = fixedType(e.type, scalars.length);
      return written === e.type ? scalars : coerce(b, scalars, written, e.type);
    }
    case "variable":
      return e.variable.role === "global" ? unit.readGlobal(e.variable) : scope.get(e.variable);
    case "kernel":
      return { kind: "kernel", kernel: e.name, captured: [] };
    case "load":
      return unit.load(e.path, e.type, e.sample);
    case "coerce":
      if (!isValueType(e.type)) return lowerExpression(scope, e.operand);
      return coerce(b, lowerValue(scope, e.operand), e.operand.type, e.type);
    case "builtin":
      return lowerApplication(scope, e);
    case "call":
      return lowerCall(unit, e.callee, lowerAll(scope, e.args));
    case "probe": {
      const field = lowerExpression(scope, e.field) as Field;
      return Site.at(b, lowerValue(scope, e.position)).value(field);
    }
    case "fieldFunction":
      return fieldFunction(scope, e.parameter, e.body);
    case "stack":
      return lift(lowerAll(scope, e.slices), (slices) => slices.flat());
    case "slice":
      return lowerSlice(scope, e);
    case "badSlice": {
      // As a factor, the mark stays in derivatives too.
      const mark = unit.markOf(e.fault);
      return lift([lowerExpression(scope, e.standIn)], ([tensor]) => scale(b, tensor, mark));
    }
    case "sequence":
      return e.elements.flatMap((element) => lowerValue(scope, element));
    case "element": {
      const { length, at } = lowerElements(scope, e.sequence);
      const index = lowerScalar(scope, e.index);
      checkIndex(b, index, length);
      return at(index);
    }
    case "range":
    case "sphere":
      return collect(scope, e);
    case "comprehension":
      return fold(scope, e.domain, placeholder(b, e.type), (element, [sequence]) => [
        append(b, sequence, lowerValue(scope.inner().set(e.variable, element), e.body)),
      ]);
    case "reduction":
      return lowerReduction(scope, e);
    case "conditional":
      return b.branch(
        lowerScalar(scope, e.condition),
        () => lowerValue(scope, e.yes),
        () => lowerValue(scope, e.no),
      );
    case "member":
      return lowerMember(scope, lowerScalar(scope, e.strand), e.variable);
  }
}

/** Builds one of the sequences that a loop would walk without building. */
function collect(scope: Scope, domain: Expression): Scalars {
  const b = scope.builder;
  return fold(scope, domain, placeholder(b, domain.type), (element, [sequence]) => [append(b, sequence, element)]);
}

function lowerApplication(scope: Scope, e: Extract<Expression, { kind: "builtin" }>): Operand {
  const { unit } = scope;
  if (e.name === "length") return lowerLength(scope, e.args[0]);
  if (e.name === "voxels") return collect(scope, e);
  const args = lowerAll(scope, e.args);
  if (e.name === "gaussian") return unit.smooth(args[0] as ImageOperand, (args[1] as Scalars)[0], e.range);
  if (e.name === "random" || e.name === "randomNormal") return [draw(unit, e.name, (args as Scalars[])[0]?.[0])];
  const types = e.args.map(({ type }) => type);
  return lowerBuiltin(scope.builder, e.name, args, types);
}

function lowerMember({ unit, builder: b, reduced }: Scope, strand: Value, variable: Variable): Operand {
  if (reduced) return unit.state.load(variable, (slot) => reduced[slot]);
  // Where no query can find a strand, only a loop over an empty sequence can mention one.
  if (!unit.strand?.position || unit.place === "globalBlock") return placeholder(b, variable.type);
  return unit.state.load(variable, (slot) => {
    const { type, count } = unit.state.slots[slot];
    return times(count, (part) => b.value({ op: "neighbour", slot, part }, type, [strand]));
  });
}

/** Like a function, it sees the globals as they are when it is probed. */
function fieldFunction({ unit }: Scope, parameter: Variable, body: Expression): Field {
  return formula((position) => {
    const before = unit.expandsCalls;
    unit.expandsCalls = true;
    const value = lowerValue(new Scope(unit).set(parameter, position), body);
    unit.expandsCalls = before;
    return value;
  });
}

function lowerSlice(scope: Scope, slice: Extract<Expression, { kind: "slice" }>): Operand {
  const b = scope.builder;
  const operand = lowerExpression(scope, slice.operand);
  const shape = shapeOf(slice.operand.type);
  const sizes = slice.indices.map((_, axis) => shape[axis] ?? 1);
  const indices = slice.indices.map((index, axis) => {
    if (index === ":") return [];
    if (typeof index === "number") return [b.int(index)];
    const value = lowerScalar(scope, index);
    checkIndex(b, value, b.int(sizes[axis]));
    return [value];
  });
  const take = (tensor: Scalars, [index, ...later]: readonly Scalars[]): Scalars => {
    if (!index) return tensor;
    const parts = split(tensor, sizes[sizes.length - 1 - later.length]).map((part) => take(part, later));
    return index.length === 0 ? parts.flat() : pick(b, index[0], parts);
  };
  return lift([operand, ...indices], ([tensor, ...resolved]) => take(tensor, resolved));
}
