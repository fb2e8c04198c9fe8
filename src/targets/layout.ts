// Where each global and state variable lies in memory. Host and device code both follow this one layout.

import { elementOf, isSequence, type Type } from "../ir/code.ts";
import type { Precision, Program, Slot } from "../ir/program.ts";
import { skipPlanOf } from "./skipping/index.ts";

const SEQUENCE_BYTES = 16;
const IMAGE_HEADER_BYTES = 48;
const CLEARANCE_BYTES = 32;
const ALIGNMENT = 8;

export interface Layout {
  /** Bytes from the start, for each slot. */
  readonly offsets: readonly number[];
  /** Where the last slot ends. */
  readonly bytes: number;
}

export function bytesOf(type: Type, precision: Precision): number {
  if (isSequence(type)) return SEQUENCE_BYTES;
  if (type === "real") return precision.realBits / 8;
  if (type === "int") return precision.intBits / 8;
  return type === "bool" ? 1 : 4;
}

/** The size of one element if the type is a dynamic sequence, else 0. */
export function elementBytes(type: Type, precision: Precision): number {
  if (!isSequence(type)) return 0;
  const { scalar, width } = elementOf(type);
  return bytesOf(scalar, precision) * width;
}

/** The size of a `dd_image`. The globals begin with one for each image, and then a `dd_clearance` for each skip rule. */
export function imageBytes(precision: Precision): number {
  return IMAGE_HEADER_BYTES + 24 * bytesOf("real", precision);
}

/** Slot numbers, widest type first, so that no padding is needed between slots. */
export function memoryOrder(slots: readonly Slot[], precision: Precision): number[] {
  return [...slots.keys()].sort((a, b) => bytesOf(slots[b].type, precision) - bytesOf(slots[a].type, precision));
}

function layOut(slots: readonly Slot[], precision: Precision, start: number): Layout {
  const offsets: number[] = [];
  let bytes = start;
  for (const index of memoryOrder(slots, precision)) {
    offsets[index] = bytes;
    bytes += bytesOf(slots[index].type, precision) * slots[index].count;
  }
  return { offsets, bytes };
}

/** The layout of `dd_globals`, whose size is `bytes`: it ends with a spare word, so it is never empty. */
export function globalsLayout(program: Program): Layout {
  const start = program.images.length * imageBytes(program) + skipPlanOf(program).rules.length * CLEARANCE_BYTES;
  const { offsets, bytes } = layOut(program.globals, program, start);
  return { offsets, bytes: (Math.ceil(bytes / ALIGNMENT) + 1) * ALIGNMENT };
}

/** The layout of `dd_state`. A store of n strands has one column a slot, which starts at n times the slot's offset. */
export function stateLayout(program: Program): Layout {
  return layOut(program.state, program, 0);
}
