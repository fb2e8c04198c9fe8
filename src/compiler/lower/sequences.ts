// Operations on fixed and dynamic sequences.

import type { Builder } from "../../ir/builder.ts";
import { elementOf, literalOf, type Value } from "../../ir/code.ts";
import type { Type } from "../types.ts";
import { elementType, placeholder, type Scalars, scalarTypes, sequenceTypeOf, split, times } from "./operands.ts";

/** A longer list of constants is copied from a table, which a C compiler takes in far more quickly than one append each. */
const MOST_UNROLLED = 8;

/** A sequence of either kind, open for reading. */
export interface Elements {
  readonly length: Value;
  /** The index is not checked. */
  at(index: Value): Scalars;
}

export function append(b: Builder, sequence: Value, element: Scalars): Value {
  return b.statement({ op: "append" }, [sequence, ...element], [sequence.type])[0];
}

export function concat(b: Builder, first: Value, second: Value): Value {
  return b.statement({ op: "concat" }, [first, second], [first.type])[0];
}

function dynamicSequence(b: Builder, element: Type, elements: readonly Scalars[]): Value {
  const empty = b.zero(sequenceTypeOf(element));
  const isTable = elements.length > MOST_UNROLLED && elements.flat().every(({ op }) => op === "const");
  if (!isTable) return elements.reduce((sequence, next) => append(b, sequence, next), empty);
  const step = (index: Value, [sequence]: Scalars): Scalars => [
    b.constant(true),
    append(b, sequence, pick(b, index, elements)),
  ];
  return loop(b, "for", [b.int(0), b.int(elements.length - 1)], [empty], step)[0];
}

export function checkIndex(b: Builder, index: Value, length: Value): void {
  b.statement({ op: "check", fault: "index" }, [b.op("and", b.op("le", b.int(0), index), b.op("lt", index, length))]);
}

/** One of several equally long lists, chosen at run time. */
export function pick(b: Builder, index: Value, choices: readonly Scalars[]): Scalars {
  const known = literalOf(index);
  if (known !== undefined) return choices[Number(known)] ?? choices[0];
  return choices[0].map(({ type }, part) =>
    b.value({ op: "pick" }, type, [index, ...choices.map((choice) => choice[part])]),
  );
}

export function elementsOf(b: Builder, sequence: Scalars, type: Type): Elements {
  const length = type.kind === "sequence" ? type.length : undefined;
  if (length !== undefined) {
    const choices = length > 0 ? split(sequence, length) : [placeholder(b, elementType(type))];
    return { length: b.int(length), at: (index) => pick(b, index, choices) };
  }
  const { scalar, width } = elementOf(sequence[0].type);
  return {
    length: b.value({ op: "length" }, "int", sequence),
    at: (index) => times(width, (part) => b.value({ op: "at", part }, scalar, [sequence[0], index])),
  };
}

export function coerce(b: Builder, value: Scalars, from: Type, to: Type): Scalars {
  if (from.kind === "int" && to.kind === "tensor") return [b.op("real", value[0])];
  if (from.kind !== "sequence" || to.kind !== "sequence" || from.length === undefined) return value;
  const elements = split(value, from.length).map((element) => coerce(b, element, from.element, to.element));
  return to.length === undefined ? [dynamicSequence(b, to.element, elements)] : elements.flat();
}

/** The type of a fixed sequence that holds these scalars of a dynamic one. */
export function fixedType(type: Type, scalars: number): Type {
  if (type.kind !== "sequence" || type.length !== undefined) return type;
  return { ...type, length: scalars === 0 ? 0 : scalars / scalarTypes(type.element).length };
}

/** Runs `step` for each int of a range or strand of a sphere. It gives whether to go on, then the carried values. */
export function loop(
  b: Builder,
  op: "for" | "sphere",
  header: Scalars,
  initial: Scalars,
  step: (item: Value, carried: Scalars) => Scalars,
): Scalars {
  const types = initial.map(({ type }) => type);
  const body = b.block([op === "for" ? "int" : "strand", ...types], ([item, ...carried]) => step(item, carried));
  return b.statement({ op }, [...header, ...initial], types, [body]);
}
