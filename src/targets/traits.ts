// What a program's code does, as far as targets and the runtime must know.

import { calleesFirst } from "../ir/calls.ts";
import { type Block, forEachStatement, literalOf, type Value, valuesOf } from "../ir/code.ts";
import type { Action } from "../ir/instructions.ts";
import { allBlocks, type Program, slotNumbers } from "../ir/program.ts";
import { oncePerProgram } from "./once.ts";

/** Bits that describe one state slot; `runtime/include/types.h` has the same. */
export const COLUMN = { named: 1, changes: 2, shared: 4, reduced: 8, blank: 16 } as const;

export interface Traits {
  /** What strand code and reduction terms do, through their calls too. */
  readonly prints: boolean;
  readonly allocates: boolean;
  readonly spawns: boolean;
  readonly canFail: boolean;
  /** The dimension of `pos` if the program has queries, else 0. */
  readonly queryDimension: number;
  /** Whether creating a strand neither prints nor fails, so that it can wait until the strand first runs. */
  readonly quietCreation: boolean;
  /** Whether the `start` method has a `new`. */
  readonly startSpawns: boolean;
  /** For each image, whether global code reads its samples, so that a GPU run needs them on the host too. */
  readonly probedByGlobalCode: readonly boolean[];
  /** The `COLUMN` bits of each state slot, but for `blank`. */
  readonly columns: readonly number[];
  /** The code's string constants. A string value is an index into this list, which the runtime extends. */
  readonly strings: readonly string[];
}

/** The numbers of the functions that the blocks call, directly or not, in rising order. */
export function calledFunctions(program: Program, blocks: readonly Block[]): number[] {
  return calleesFirst(program, blocks).sort((a, b) => a - b);
}

export function withCallees(program: Program, blocks: readonly Block[]): Block[] {
  return [...blocks, ...calledFunctions(program, blocks).map((index) => program.functions[index])];
}

export function statementsUsed(program: Program, blocks: readonly Block[]): Set<Action["op"]> {
  const used = new Set<Action["op"]>();
  for (const block of withCallees(program, blocks)) {
    forEachStatement(block, (statement) => used.add(statement.op));
  }
  return used;
}

export function methodsOf(program: Program): Block[] {
  const { start, update, stabilize } = program.entries;
  return [start, update, stabilize].filter((method) => method !== undefined);
}

export const traitsOf = oncePerProgram(findTraits);

function findTraits(program: Program): Traits {
  const { create, start } = program.entries;
  const used = statementsUsed(program, [create, ...methodsOf(program), ...program.terms]);
  const creation = statementsUsed(program, [create]);
  const values = allBlocks(program).flatMap((block) => [...valuesOf(block)]);
  const strings = values.map(literalOf).filter((literal) => typeof literal === "string");
  return {
    prints: used.has("print"),
    allocates: used.has("append") || used.has("concat"),
    spawns: used.has("new"),
    canFail: used.has("check"),
    queryDimension: program.position === undefined ? 0 : program.state[program.position].count,
    quietCreation: !creation.has("print") && !creation.has("check"),
    startSpawns: start !== undefined && statementsUsed(program, [start]).has("new"),
    probedByGlobalCode: probedByGlobalCode(program),
    columns: columnBits(program, values),
    strings: [...new Set(strings)],
  };
}

function probedByGlobalCode(program: Program): boolean[] {
  const { initialize, globalStart, globalUpdate } = program.entries;
  const blocks = [initialize, globalStart, globalUpdate].filter((block) => block !== undefined);
  const values = withCallees(program, blocks).flatMap((block) => [...valuesOf(block)]);
  const probed = new Set(values.flatMap((value) => (value.op === "probe" ? [value.image] : [])));
  return program.images.map((_, image) => probed.has(image));
}

function columnBits(program: Program, values: readonly Value[]): number[] {
  const bits = program.state.map(() => 0);
  const slotOf = slotNumbers(program.state);
  for (const { state } of program.namedState) bits[state] |= COLUMN.named;
  if (program.position !== undefined) bits[program.position] |= COLUMN.shared;
  for (const value of values) if (value.op === "neighbour") bits[value.slot] |= COLUMN.shared;
  for (const method of methodsOf(program)) {
    const after = method.yields.slice(method.yields.length - slotOf.length);
    for (const [index, before] of method.params.entries()) {
      if (after[index] !== before) bits[slotOf[index]] |= COLUMN.changes;
    }
  }
  for (const term of program.terms) {
    const read = valuesOf(term);
    for (const [index, param] of term.params.entries()) if (read.has(param)) bits[slotOf[index]] |= COLUMN.reduced;
  }
  return bits;
}
