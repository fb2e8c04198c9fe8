// Writes the arithmetic of large tensors as short loops over a table of operands. A C++ compiler's time grows faster
// than a function does: written out, one product of two 48×48 matrices takes it minutes. Each value is still computed
// by the same operation on the same operands, so the results do not change.

import type { Value } from "../../ir/code.ts";
import type { Text } from "./text.ts";

/** Written out, fewer operations than this compile in a second or two, and run faster than a table. */
const LEAST_OPERATIONS = 3000;
/** Only large tensors give this many operations of one kind that do not depend on each other. */
const LEAST_WIDTH = 48;
/** So many values at once no longer fit in registers, so even a few operations on each are better in a loop. */
export const GREAT_WIDTH = 400;
/** The values of a table lie on the stack. */
const MOST_PLACES = 1 << 18;

/** An operation on reals. */
export interface Operation {
  readonly value: Value;
  readonly operands: readonly Value[];
  spell(operands: readonly string[]): string;
}

/** Operations in an order that keeps those of one kind together, and the place of each value in one array. */
export interface Table {
  readonly inputs: readonly Value[];
  readonly outputs: readonly Value[];
  readonly loops: readonly (readonly Operation[])[];
  readonly places: ReadonlyMap<Value, number>;
  readonly size: number;
}

const kindOf = ({ operands, spell }: Operation): string => spell(operands.map((_, at) => `$${at}`));

/** `operations` come operands first. `uses` counts the uses of each value in the whole function. */
export function planTable(operations: readonly Operation[], uses: ReadonlyMap<Value, number>): Table | undefined {
  if (operations.length < GREAT_WIDTH) return undefined;
  const groups = byLevelAndKind(operations);
  const isLarge = operations.length >= LEAST_OPERATIONS || groups.some(({ length }) => length >= GREAT_WIDTH);
  if (!isLarge || operations.length < LEAST_WIDTH * groups.length) return undefined;

  const usesHere = new Map<Value, number>();
  for (const { operands } of operations) for (const read of operands) usesHere.set(read, (usesHere.get(read) ?? 0) + 1);
  const own = new Set(operations.map(({ value }) => value));
  const byId = (a: Value, b: Value): number => a.id - b.id;
  const inputs = [...usesHere.keys()].filter((value) => !own.has(value)).sort(byId);
  const outputs = [...own].filter((value) => uses.get(value) !== usesHere.get(value)).sort(byId);

  // Inputs and outputs keep their places. Any other value gives up its place after its last use.
  const places = new Map([...inputs, ...outputs].map((value, place) => [value, place]));
  const kept = places.size;
  const free: number[] = [];
  let size = kept;
  const loops: Operation[][] = [];
  for (const group of groups) {
    const last = loops.at(-1);
    const loop = last && kindOf(last[0]) === kindOf(group[0]) ? last : [];
    if (loop !== last) loops.push(loop);
    for (const operation of group) {
      for (const read of operation.operands) {
        const [left, place] = [(usesHere.get(read) as number) - 1, places.get(read) as number];
        usesHere.set(read, left);
        if (left === 0 && place >= kept) free.push(place);
      }
      if (!places.has(operation.value)) places.set(operation.value, free.pop() ?? size++);
      loop.push(operation);
    }
  }
  return size <= MOST_PLACES ? { inputs, outputs, loops, places, size } : undefined;
}

/** An operation's level is the length of the longest chain of operations before it. The lowest come first. */
function byLevelAndKind(operations: readonly Operation[]): Operation[][] {
  const levelOf = new Map<Value, number>();
  const levels: Map<string, Operation[]>[] = [];
  for (const operation of operations) {
    const level = operation.operands.reduce((most, read) => Math.max(most, (levelOf.get(read) ?? -1) + 1), 0);
    levelOf.set(operation.value, level);
    levels[level] ??= new Map();
    const kind = kindOf(operation);
    const group = levels[level].get(kind) ?? [];
    group.push(operation);
    levels[level].set(kind, group);
  }
  return levels.flatMap((kinds) => [...kinds.values()]);
}

/** Gives the name of each output. */
export function writeTable(text: Text, table: Table, nameOf: (input: Value) => string): Map<Value, string> {
  const { inputs, outputs, loops, places, size } = table;
  const array = text.fresh("values");
  const element = (value: Value): string => `${array}[${places.get(value)}]`;
  text.line(`dd_real ${array}[${size}];`);
  text.assignments(inputs.map((input) => `${element(input)} = ${nameOf(input)};`));
  for (const loop of loops) {
    const [{ operands, spell }] = loop;
    const rows = text.fresh("rows");
    const entries = loop.map(({ value, operands }) => [value, ...operands].map((read) => places.get(read)).join());
    const type = size <= 1 << 16 ? "dd_u16" : "dd_u32";
    text.line(`static const ${type} ${rows}[] = {${entries.join()}};`);
    const end = `${rows} + ${loop.length * (operands.length + 1)}`;
    const result = spell(operands.map((_, at) => `${array}[row[${at + 1}]]`));
    text.line(`DD_ROLLED for (const ${type} *row = ${rows}; row < ${end}; row += ${operands.length + 1})`);
    text.line(`  ${array}[row[0]] = ${result};`);
  }
  return new Map(outputs.map((output) => [output, element(output)]));
}
