// The type of each pure operation.

import { elementOf, isSequence, type Type, type Value } from "../code.ts";
import { isArithmetic } from "../instructions.ts";
import { overloadOf } from "../operations.ts";
import { type Program, product, type Slot } from "../program.ts";

const MAX_SUPPORT = 3;

/** What the operation gives for its operands and fields, or nothing if they are wrong. */
export function resultType(value: Value, program: Program): Type | undefined {
  if (isArithmetic(value)) return overloadOf(value.op, value.args)?.result;
  const { type, args } = value;
  const takes = (...types: Type[]): boolean =>
    args.length === types.length && args.every((arg, at) => arg.type === types[at]);
  const when = (holds: boolean, result: Type): Type | undefined => (holds ? result : undefined);
  const component = (slot: Slot | undefined, part: number): Type | undefined =>
    slot && when(part < slot.count, slot.type);
  const reals = (count: number): Type[] => Array<Type>(count).fill("real");
  const sequence = args.length > 0 && isSequence(args[0].type) ? args[0].type : undefined;
  const image = "image" in value ? program.images.at(value.image) : undefined;
  switch (value.op) {
    case "const":
      return type;
    case "bound":
    case "variable":
      return undefined;
    case "select":
      return when(takes("bool", type, type), type);
    case "pick":
      return when(args.length > 1 && args.every((arg, at) => arg.type === (at ? type : "int")), type);
    case "empty":
      return when(takes() && isSequence(type), type);
    case "nobody":
      return when(takes(), "strand");
    case "length":
      return sequence && when(takes(sequence), "int");
    case "at": {
      if (!sequence) return undefined;
      const { scalar, width } = elementOf(sequence);
      return when(takes(sequence, "int") && value.part < width, scalar);
    }
    case "global":
      return takes() ? component(program.globals.at(value.slot), value.part) : undefined;
    case "neighbour":
      return takes("strand") ? component(program.state.at(value.slot), value.part) : undefined;
    case "size":
      return image && when(takes() && value.axis < image.dimension, "int");
    case "transform":
    case "placement":
      return image && when(takes() && value.axis < 3 && value.column < 4, "real");
    case "inside":
      return image && when(takes(...reals(image.dimension)) && value.support <= MAX_SUPPORT, "bool");
    case "probe": {
      if (!image || value.orders.length !== image.dimension || value.component >= product(image.shape))
        return undefined;
      if (value.kernel === "nearest" && value.orders.some((order) => order > 0)) return undefined;
      return when(takes(...reals(image.dimension + Number(value.border === "constant"))), "real");
    }
  }
}
