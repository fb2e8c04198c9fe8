// The numbers by which instructions refer to a program's images, slots, functions and terms.

import { type Instruction, isArithmetic } from "./instructions.ts";

export type Referent = "image" | "global" | "state" | "function" | "term";

export interface Reference<T extends Instruction> {
  readonly to: Referent;
  readonly number: number;
  /** The same instruction, with another number. */
  renumber(number: number): T;
}

export function referenceOf<T extends Instruction>(original: T): Reference<T> | undefined {
  const instruction: Instruction = original;
  if (isArithmetic(instruction)) return undefined;
  switch (instruction.op) {
    case "size":
    case "transform":
    case "placement":
    case "smooth":
    case "inside":
    case "probe":
      return { to: "image", number: instruction.image, renumber: (image) => ({ ...original, image }) };
    case "global":
    case "get":
    case "set":
      return { to: "global", number: instruction.slot, renumber: (slot) => ({ ...original, slot }) };
    case "neighbour":
      return { to: "state", number: instruction.slot, renumber: (slot) => ({ ...original, slot }) };
    case "call":
      return { to: "function", number: instruction.callee, renumber: (callee) => ({ ...original, callee }) };
    case "reduce":
      return { to: "term", number: instruction.term, renumber: (term) => ({ ...original, term }) };
    case "const":
    case "bound":
    case "variable":
    case "select":
    case "pick":
    case "empty":
    case "nobody":
    case "length":
    case "at":
    case "if":
    case "for":
    case "sphere":
    case "check":
    case "print":
    case "append":
    case "concat":
    case "new":
    case "count":
    case "stabilize":
    case "die":
      return undefined;
  }
}
