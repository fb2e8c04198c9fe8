// Reads globals for the code that is being built. A `get` copies a whole global, so there are as few as possible.

import type { Builder } from "../../ir/builder.ts";
import { type Block, forEachStatement, isSequence, type StatementOp, type Value } from "../../ir/code.ts";
import { type Slot, slotTypes } from "../../ir/program.ts";

function slotsOf(wanted: StatementOp, blocks: readonly Block[]): Set<number> {
  const slots = new Set<number>();
  for (const block of blocks) forEachStatement(block, ({ op, attrs }) => op === wanted && slots.add(Number(attrs[0])));
  return slots;
}

/** The globals that the blocks assign. */
export function assignedGlobals(blocks: readonly Block[]): Set<number> {
  return slotsOf("set", blocks);
}

export class GlobalReads {
  /** What the function or entry assigns anywhere. */
  readonly assigned: ReadonlySet<number>;
  readonly #builder: Builder;
  readonly #slots: readonly Slot[];
  /** For each open block: the copies made there that are still current. */
  readonly #copies: Map<number, readonly Value[]>[] = [];

  constructor(builder: Builder, slots: readonly Slot[], root: Block) {
    this.#builder = builder;
    this.#slots = slots;
    this.assigned = assignedGlobals([root]);
  }

  read(slot: number): readonly Value[] {
    const types = slotTypes([this.#slots[slot]]);
    if (!this.assigned.has(slot))
      return types.map((type, part) => this.#builder.value("global", type, [], [slot, part]));
    const copy = this.#copies.find((copies) => copies.has(slot))?.get(slot);
    if (copy) return copy;
    const values = this.#builder.statement("get", [], types, [slot]);
    // A loop may move a sequence's elements, and a copy of the global would not follow.
    if (!isSequence(types[0])) this.#copies.at(-1)?.set(slot, values);
    return values;
  }

  noteSet(slot: number): void {
    for (const copies of this.#copies) copies.delete(slot);
  }

  /** What the body assigns must be read in each round. What it only reads is read once, here. */
  beforeLoop(body: Block): void {
    const changing = assignedGlobals([body]);
    for (const slot of changing) this.noteSet(slot);
    for (const slot of slotsOf("get", [body])) if (!changing.has(slot) && this.#slots[slot].count > 1) this.read(slot);
  }

  within(build: () => Block): Block {
    this.#copies.push(new Map());
    const block = build();
    this.#copies.pop();
    return block;
  }
}
