// An instruction's named fields, in the order in which the IR's text lists them between brackets.

import {
  type Action,
  type ArithmeticOp,
  FAULTS,
  type Instruction,
  isArithmetic,
  isArithmeticOp,
  type Operation,
  REDUCTIONS,
  STRAND_SETS,
} from "./instructions.ts";
import { BORDERS, KERNELS } from "./kernels.ts";
import type { Tokens } from "./tokens.ts";

export type Attribute = number | string;

const NONE: readonly Attribute[] = [];

export function attributesOf(instruction: Instruction): readonly Attribute[] {
  if (isArithmetic(instruction)) return NONE;
  switch (instruction.op) {
    case "at":
      return [instruction.part];
    case "global":
    case "neighbour":
      return [instruction.slot, instruction.part];
    case "size":
      return [instruction.image, instruction.axis];
    case "transform":
    case "placement":
      return [instruction.image, instruction.axis, instruction.column];
    case "inside":
      return [instruction.image, instruction.support];
    case "probe":
      return [instruction.image, instruction.kernel, instruction.border, instruction.component, ...instruction.orders];
    case "call":
      return [instruction.callee];
    case "check":
      return [instruction.fault];
    case "get":
    case "set":
      return [instruction.slot];
    case "smooth":
      return [instruction.image, instruction.border];
    case "count":
      return [instruction.set];
    case "reduce":
      return [instruction.term, instruction.how, instruction.set];
    case "const":
    case "bound":
    case "variable":
    case "select":
    case "pick":
    case "empty":
    case "nobody":
    case "length":
    case "if":
    case "for":
    case "sphere":
    case "print":
    case "append":
    case "concat":
    case "new":
    case "stabilize":
    case "die":
      return NONE;
  }
}

/** The instruction as the text spells it, such as `global[3 0]`. */
export function spell(instruction: Instruction): string {
  const attributes = attributesOf(instruction);
  return attributes.length > 0 ? `${instruction.op}[${attributes.join(" ")}]` : instruction.op;
}

/** For each member of the union: a function that reads its fields. */
type Readers<T extends Instruction> = {
  readonly [Member in T as Member["op"]]: (tokens: Tokens) => Omit<Member, "op">;
};

const nothing = (): object => ({});

function readOrders(tokens: Tokens): number[] {
  const orders: number[] = [];
  while (tokens.peek() !== "]") orders.push(tokens.natural());
  return orders;
}

const OPERATIONS: Readers<Exclude<Operation, { op: ArithmeticOp | "const" | "bound" | "variable" }>> = {
  select: nothing,
  pick: nothing,
  empty: nothing,
  nobody: nothing,
  length: nothing,
  at: (tokens) => ({ part: tokens.natural() }),
  global: (tokens) => ({ slot: tokens.natural(), part: tokens.natural() }),
  neighbour: (tokens) => ({ slot: tokens.natural(), part: tokens.natural() }),
  size: (tokens) => ({ image: tokens.natural(), axis: tokens.natural() }),
  transform: (tokens) => ({ image: tokens.natural(), axis: tokens.natural(), column: tokens.natural() }),
  placement: (tokens) => ({ image: tokens.natural(), axis: tokens.natural(), column: tokens.natural() }),
  inside: (tokens) => ({ image: tokens.natural(), support: tokens.natural() }),
  probe: (tokens) => ({
    image: tokens.natural(),
    kernel: tokens.oneOf(...KERNELS),
    border: tokens.oneOf(...BORDERS),
    component: tokens.natural(),
    orders: readOrders(tokens),
  }),
};

const ACTIONS: Readers<Action> = {
  if: nothing,
  for: nothing,
  sphere: nothing,
  call: (tokens) => ({ callee: tokens.natural() }),
  check: (tokens) => ({ fault: tokens.oneOf(...FAULTS) }),
  print: nothing,
  append: nothing,
  concat: nothing,
  get: (tokens) => ({ slot: tokens.natural() }),
  set: (tokens) => ({ slot: tokens.natural() }),
  smooth: (tokens) => ({ image: tokens.natural(), border: tokens.oneOf(...BORDERS) }),
  new: nothing,
  count: (tokens) => ({ set: tokens.oneOf(...STRAND_SETS) }),
  reduce: (tokens) => ({
    term: tokens.natural(),
    how: tokens.oneOf(...REDUCTIONS),
    set: tokens.oneOf(...STRAND_SETS),
  }),
  stabilize: nothing,
  die: nothing,
};

const READERS = new Map<string, (tokens: Tokens) => object>(Object.entries({ ...OPERATIONS, ...ACTIONS }));

export function isAction(instruction: Instruction): instruction is Action {
  return Object.hasOwn(ACTIONS, instruction.op);
}

/** Reads what `spell` writes. */
export function readInstruction(tokens: Tokens): Instruction {
  const op = tokens.peek() ?? "";
  const read = isArithmeticOp(op) ? nothing : READERS.get(op);
  if (!read) return tokens.fail("an operation");
  tokens.accept(op);
  if (read === nothing && tokens.peek() !== "[") return { op } as Instruction;
  tokens.oneOf("[");
  const fields = read(tokens);
  tokens.oneOf("]");
  return { op, ...fields } as Instruction;
}
