// Reads globals for the code that is being built. A `get` copies a whole global, so there are as few as possible.

import type { Builder } from "../../ir/builder.ts";
import { calleesFirst } from "../../ir/calls.ts";
import { type Block, forEachStatement, isSequence, type Value, valuesOf } from "../../ir/code.ts";
import { type Program, slotTypes } from "../../ir/program.ts";

function slotsOf(wanted: "get" | "set", blocks: readonly Block[]): Set<number> {
  const slots = new Set<number>();
  for (const block of blocks)
    forEachStatement(block, (statement) => "slot" in statement && statement.op === wanted && slots.add(statement.slot));
  return slots;
}

/** The globals that the blocks assign. */
export function assignedGlobals(blocks: readonly Block[]): Set<number> {
  return slotsOf("set", blocks);
}

/** The globals that the block reads as pure values. */
export function globalsRead(block: Block): Set<number> {
  return new Set([...valuesOf(block)].flatMap((value) => (value.op === "global" ? value.slot : [])));
}

export class GlobalReads {
  /** What the function or entry assigns anywhere. */
  readonly assigned: ReadonlySet<number>;
  readonly #builder: Builder;
  readonly #program: Program;
  /** For each open block: the copies made there that are still current. */
  readonly #copies: Map<number, readonly Value[]>[] = [];

  constructor(builder: Builder, program: Program, root: Block) {
    this.#builder = builder;
    this.#program = program;
    this.assigned = assignedGlobals([root]);
  }

  read(slot: number): readonly Value[] {
    const types = slotTypes([this.#program.globals[slot]]);
    if (!this.assigned.has(slot))
      return types.map((type, part) => this.#builder.value({ op: "global", slot, part }, type));
    const copy = this.#copies.find((copies) => copies.has(slot))?.get(slot);
    if (copy) return copy;
    const values = this.#builder.statement({ op: "get", slot }, [], types);
    // A loop may move a sequence's elements, and a copy of the global would not follow.
    if (!isSequence(types[0])) this.#copies.at(-1)?.set(slot, values);
    return values;
  }

  noteSet(slot: number): void {
    for (const copies of this.#copies) copies.delete(slot);
  }

  /** What the body assigns must be read in each round. What it or a callee only reads is read once, here. */
  beforeLoop(body: Block): void {
    if (this.assigned.size === 0) return;
    const { functions, globals } = this.#program;
    const changing = assignedGlobals([body]);
    for (const slot of changing) this.noteSet(slot);
    const wanted = slotsOf("get", [body]);
    for (const callee of calleesFirst(this.#program, [body]))
      for (const slot of globalsRead(functions[callee])) wanted.add(slot);
    for (const slot of wanted) if (!changing.has(slot) && globals[slot].count > 1) this.read(slot);
  }

  within(build: () => Block): Block {
    this.#copies.push(new Map());
    const block = build();
    this.#copies.pop();
    return block;
  }
}
