// A whole program in the IR: what it shows to the outside, what it stores, and its code.

import { type Block, sequenceOf, type Type } from "./code.ts";
import type { Literal } from "./instructions.ts";

export const IR_VERSION = 1;

export interface Precision {
  readonly realBits: 32 | 64;
  readonly intBits: 32 | 64;
}

/** A value type as users see it, in options, output files and the C API. */
export interface DataType {
  readonly scalar: "bool" | "int" | "real" | "string";
  /** The tensor's axes; empty for a scalar. */
  readonly shape: readonly number[];
  /** The lengths of fixed sequences, innermost first: `int[2][3]` has `[2, 3]`. */
  readonly lengths: readonly number[];
  /** Whether all the above describes one element of a dynamic sequence. */
  readonly dynamic: boolean;
}

/** One global or state variable, flattened: `count` values of one type. A dynamic sequence is a single value. */
export interface Slot {
  readonly type: Type;
  readonly count: number;
}

export const SAMPLE_TYPES = ["real", "i8", "u8", "i16", "u16"] as const;

/** How an image's samples are held in memory. */
export type SampleType = (typeof SAMPLE_TYPES)[number];

export interface Image {
  readonly dimension: number;
  readonly shape: readonly number[];
  readonly sample: SampleType;
  /** For an image that a `smooth` statement fills: the earlier image that it smooths. */
  readonly source?: number;
}

/** Something that is filled from outside before any code runs: an `input`, or a load elsewhere in the source. */
export interface Input {
  /** Absent for a load, which users cannot set. */
  readonly name?: string;
  readonly description?: string;
  readonly into:
    | { readonly kind: "image"; readonly image: number }
    | { readonly kind: "global"; readonly global: number; readonly type: DataType };
  /** Values are all the scalars in row-major order; those of a dynamic sequence, element after element. */
  readonly fallback?:
    | { readonly kind: "file"; readonly path: string }
    | { readonly kind: "values"; readonly values: readonly Literal[] };
}

/** A state variable that is known outside by name: an output, or any state variable in a debugger build. */
export interface NamedState {
  readonly name: string;
  readonly state: number;
  readonly type: DataType;
  readonly output: boolean;
}

/** What a method asks for, as the first value that it yields. */
export const STATUS = { active: 0n, stable: 1n, dead: 2n } as const;

/** The entry points. "State" is the values of all state slots, in order. */
export interface Entries {
  /** Sets the globals, and yields the first and last value of each creation iterator. */
  readonly initialize: Block;
  /** From the iterators' values to the state. */
  readonly create: Block;
  /** From the state to a status and the state. */
  readonly start?: Block;
  readonly update: Block;
  /** From the state to the state. */
  readonly stabilize?: Block;
  readonly globalStart?: Block;
  readonly globalUpdate?: Block;
}

export interface Program extends Precision {
  /** A grid keeps the shape of its iterators in its outputs; a collection is a list. */
  readonly grid: boolean;
  /** Whether all strands must finish one step before any begins the next. */
  readonly stepped: boolean;
  /** Whether the source has `new` or `die`, even where they never run. That decides the sequential target's order. */
  readonly reordered: boolean;
  readonly images: readonly Image[];
  readonly globals: readonly Slot[];
  readonly inputs: readonly Input[];
  readonly state: readonly Slot[];
  readonly namedState: readonly NamedState[];
  /** The state slot that `sphere` finds strands by. */
  readonly position?: number;
  /** The image whose geometry a grid's outputs have. */
  readonly voxels?: number;
  /** Each may call only earlier ones. */
  readonly functions: readonly Block[];
  /** The terms of reductions over strands: each goes from a strand's state to one int or real. */
  readonly terms: readonly Block[];
  readonly entries: Entries;
}

export const ENTRY_NAMES = [
  "initialize",
  "create",
  "start",
  "update",
  "stabilize",
  "globalStart",
  "globalUpdate",
] as const satisfies readonly (keyof Entries)[];

export function product(sizes: readonly number[]): number {
  return sizes.reduce((total, size) => total * size, 1);
}

/** The scalars in a value of the type, or in one element if it is dynamic. */
export function componentsOf(type: DataType): number {
  return product(type.shape) * product(type.lengths);
}

export function slotFor(type: DataType): Slot {
  const count = componentsOf(type);
  return type.dynamic ? { type: sequenceOf(type.scalar, count), count: 1 } : { type: type.scalar, count };
}

/** The type of each value in the slots. */
export function slotTypes(slots: readonly Slot[]): Type[] {
  return slots.flatMap(({ type, count }) => Array<Type>(count).fill(type));
}

/** The number of the slot that each value lies in. */
export function slotNumbers(slots: readonly Slot[]): number[] {
  return slots.flatMap(({ count }, slot) => Array<number>(count).fill(slot));
}

export function entryBlocks(program: Program): Block[] {
  return ENTRY_NAMES.flatMap((name) => program.entries[name] ?? []);
}

export function allBlocks(program: Program): Block[] {
  return [...program.functions, ...program.terms, ...entryBlocks(program)];
}

export function mapEntries(entries: Entries, change: (block: Block, name: keyof Entries) => Block): Entries {
  const changed = { ...entries };
  for (const name of ENTRY_NAMES) {
    const block = entries[name];
    if (block) changed[name] = change(block, name);
  }
  return changed;
}

export function mapBlocks(program: Program, change: (block: Block) => Block): Program {
  return {
    ...program,
    functions: program.functions.map((block) => change(block)),
    terms: program.terms.map((block) => change(block)),
    entries: mapEntries(program.entries, (block) => change(block)),
  };
}
