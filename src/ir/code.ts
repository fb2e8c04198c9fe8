// The executable part of the IR. Pure values form a graph and have no place of their own; statements, which have
// effects or steer control, stand in blocks. `schedule.ts` gives the values a place when text or code is written.

import type { Action, Literal, Operation } from "./instructions.ts";

export type Scalar = "bool" | "int" | "real" | "string" | "strand";

/** A dynamic sequence whose elements are so many scalars each. */
export type SequenceType = `seq<${Scalar},${number}>`;

export type Type = Scalar | SequenceType;

export type Value = Operation & {
  /** Values are numbered in order of creation, so an operand's id is always lower. */
  readonly id: number;
  readonly type: Type;
  readonly args: readonly Value[];
  /** The source line, or 0. It is kept beside the IR's text, never in it. */
  readonly line: number;
};

export type Statement = Action & {
  readonly args: Value[];
  readonly results: Value[];
  readonly blocks: Block[];
  readonly line: number;
};

/** The values, or the statements, of one kind. */
export type ValueOf<Op extends Operation["op"]> = Value & { readonly op: Op };
export type StatementOf<Op extends Action["op"]> = Statement & { readonly op: Op };

export interface Block {
  readonly params: Value[];
  readonly body: Statement[];
  readonly yields: Value[];
}

export function sequenceOf(scalar: Scalar, width: number): SequenceType {
  return `seq<${scalar},${width}>`;
}

export function isSequence(type: Type): type is SequenceType {
  return type.startsWith("seq<");
}

export function elementOf(type: Type): { scalar: Scalar; width: number } {
  const [scalar, width] = type.slice("seq<".length, -1).split(",");
  return { scalar: scalar as Scalar, width: Number(width) };
}

/** The literal if the value is a constant. */
export function literalOf(value: Value): Literal | undefined {
  return value.op === "const" ? value.literal : undefined;
}

export function typesOf(values: readonly Value[]): Type[] {
  return values.map((value) => value.type);
}

export function isLoop(statement: Statement): boolean {
  return statement.op === "for" || statement.op === "sphere";
}

/** A loop's operands end with the first value of each carried variable; this many come before those. */
export function loopHeaderLength(loop: Statement): number {
  return loop.args.length - loop.results.length;
}

export function forEachStatement(block: Block, visit: (statement: Statement) => void): void {
  for (const statement of block.body) {
    visit(statement);
    for (const inner of statement.blocks) forEachStatement(inner, visit);
  }
}

/** Visits each value below `roots` that `isDone` does not yet hold for, operands first, without using the stack. */
export function walkValues(
  roots: readonly Value[],
  isDone: (value: Value) => boolean,
  visit: (value: Value) => void,
): void {
  if (roots.every(isDone)) return;
  const pending = roots.toReversed();
  while (pending.length > 0) {
    const value = pending[pending.length - 1];
    if (isDone(value)) {
      pending.pop();
      continue;
    }
    const height = pending.length;
    for (let index = value.args.length - 1; index >= 0; index--) {
      if (!isDone(value.args[index])) pending.push(value.args[index]);
    }
    if (pending.length === height) {
      pending.pop();
      visit(value);
    }
  }
}

const valuesByBlock = new WeakMap<Block, ReadonlySet<Value>>();

/** Every value that the finished block's statements and yields use, operands first. The result is cached. */
export function valuesOf(block: Block): ReadonlySet<Value> {
  const known = valuesByBlock.get(block);
  if (known) return known;
  const found = new Set<Value>();
  const isFound = (value: Value): boolean => found.has(value);
  const add = (value: Value): unknown => found.add(value);
  forEachStatement(block, (statement) => {
    walkValues(statement.args, isFound, add);
    for (const inner of statement.blocks) walkValues(inner.yields, isFound, add);
  });
  walkValues(block.yields, isFound, add);
  valuesByBlock.set(block, found);
  return found;
}
