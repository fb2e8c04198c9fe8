// The type of each pure operation.

import { elementOf, isSequence, type Literal, type Type, type Value } from "../code.ts";
import { BORDERS, isKernel } from "../kernels.ts";
import { overloadOf, probeOf } from "../operations.ts";
import { type Image, type Program, product, type Slot } from "../program.ts";

const MAX_SUPPORT = 3;

function isBelow(attribute: Literal | undefined, limit: number): attribute is number {
  return typeof attribute === "number" && attribute < limit;
}

export function itemAt<T>(items: readonly T[], attribute: Literal | undefined): T | undefined {
  return typeof attribute === "number" ? items[attribute] : undefined;
}

/** What the operation gives for its operands and attributes, or nothing if they are wrong. */
export function resultType(value: Value, program: Program): Type | undefined {
  const { op, type, args, attrs } = value;
  const takes = (attributes: number, ...types: Type[]): boolean =>
    attrs.length === attributes && args.length === types.length && args.every((arg, at) => arg.type === types[at]);
  const when = (holds: boolean, result: Type): Type | undefined => (holds ? result : undefined);
  const component = (slot: Slot | undefined): Type | undefined =>
    slot && when(isBelow(attrs[1], slot.count), slot.type);
  const sequence = args.length > 0 && isSequence(args[0].type) ? args[0].type : undefined;
  switch (op) {
    case "const":
      return type;
    case "select":
      return when(takes(0, "bool", type, type), type);
    case "pick":
      return when(args.length > 1 && attrs.length === 0 && args.every((a, at) => a.type === (at ? type : "int")), type);
    case "empty":
      return when(takes(0) && isSequence(type), type);
    case "nobody":
      return when(takes(0), "strand");
    case "length":
      return sequence && when(takes(0, sequence), "int");
    case "at": {
      if (!sequence) return undefined;
      const { scalar, width } = elementOf(sequence);
      return when(takes(1, sequence, "int") && isBelow(attrs[0], width), scalar);
    }
    case "global":
      return takes(2) ? component(itemAt(program.globals, attrs[0])) : undefined;
    case "neighbour":
      return takes(2, "strand") ? component(itemAt(program.state, attrs[0])) : undefined;
    case "size":
    case "transform":
    case "inside":
    case "probe": {
      const image = itemAt(program.images, attrs[0]);
      if (!image) return undefined;
      const position = Array<Type>(image.dimension).fill("real");
      if (op === "size") return when(takes(2) && isBelow(attrs[1], image.dimension), "int");
      if (op === "transform") return when(takes(3) && isBelow(attrs[1], 3) && isBelow(attrs[2], 4), "real");
      if (op === "inside") return when(takes(2, ...position) && isBelow(attrs[1], MAX_SUPPORT + 1), "bool");
      if (attrs[2] === "constant") position.push("real");
      return when(takes(4 + image.dimension, ...position) && isProbeOf(value, image), "real");
    }
    default:
      return attrs.length === 0 ? overloadOf(op, args)?.result : undefined;
  }
}

function isProbeOf(value: Value, image: Image): boolean {
  const { kernel, border, component, orders } = probeOf(value);
  const counted = orders.every((order) => typeof order === "number");
  return isKernel(kernel) && BORDERS.includes(border) && isBelow(component, product(image.shape)) && counted;
}
