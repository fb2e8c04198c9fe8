// Moves what is the same for every strand and every step out of strand code. It is computed once, into a global.

import { Builder } from "../../ir/builder.ts";
import { type Block, forEachStatement, isSequence, type Value, valuesOf } from "../../ir/code.ts";
import { mapEntries, type Program, slotTypes } from "../../ir/program.ts";
import { Rewriter } from "../../ir/rewrite.ts";
import { assignedGlobals } from "./reads.ts";

/** Globals travel to a device with each launch, so they are kept few. */
const MOST_HOISTED = 128;

export function hoist(program: Program): Program {
  const { initialize, create, start, update, stabilize, globalStart, globalUpdate } = program.entries;
  const changing = assignedGlobals([globalStart, globalUpdate].filter((block) => block !== undefined));
  const strandCode = [update, start, stabilize, create].filter((block) => block !== undefined);
  const hoisted = strandCode.flatMap((block) => uniformRoots(block, changing)).slice(0, MOST_HOISTED);
  if (hoisted.length === 0) return program;
  const slots = new Map(hoisted.map((value, index) => [value, program.globals.length + index]));

  class Reader extends Rewriter {
    protected override value(original: Value, args: readonly Value[]): Value {
      const slot = slots.get(original);
      return slot === undefined
        ? super.value(original, args)
        : this.builder.value({ op: "global", slot, part: 0 }, original.type);
    }
  }

  class Writer extends Rewriter {
    readonly #fetched = new Map<number, readonly Value[]>();
    #isHoisting = false;

    protected override body(block: Block): void {
      super.body(block);
      if (block !== initialize) return;
      this.#isHoisting = true;
      this.builder.line = 0;
      for (const [value, slot] of slots) this.builder.statement({ op: "set", slot }, this.values([value]));
    }

    protected override value(original: Value, args: readonly Value[]): Value {
      // A breakpoint on a strand's line must not stop in the globals.
      if (this.#isHoisting) this.builder.line = 0;
      if (original.op !== "global" || !assigned.has(original.slot)) return super.value(original, args);
      const { slot, part } = original;
      const values =
        this.#fetched.get(slot) ?? this.builder.statement({ op: "get", slot }, [], slotTypes([program.globals[slot]]));
      this.#fetched.set(slot, values);
      return values[part];
    }
  }

  const assigned = assignedGlobals([initialize]);
  return {
    ...program,
    globals: [...program.globals, ...hoisted.map(({ type }) => ({ type, count: 1 }))],
    entries: mapEntries(program.entries, (block) => {
      if (block === initialize) return new Writer(new Builder(program)).block(block);
      return strandCode.includes(block) ? new Reader(new Builder(program)).block(block) : block;
    }),
  };
}

/** The largest computations in the block that depend on nothing but constants, images and unchanging globals. */
function uniformRoots(block: Block, changing: ReadonlySet<number>): Value[] {
  const uniform = new Set<Value>();
  const used = [block.yields as readonly Value[]];
  for (const value of valuesOf(block)) {
    const varies =
      value.op === "bound" || value.op === "neighbour" || (value.op === "global" && changing.has(value.slot));
    if (!varies && value.args.every((arg) => uniform.has(arg))) uniform.add(value);
    else used.push(value.args);
  }
  forEachStatement(block, ({ args, blocks }) => used.push(args, ...blocks.map(({ yields }) => yields)));
  const isWorthIt = ({ args, type }: Value): boolean => args.length > 0 && type !== "strand" && !isSequence(type);
  return [...new Set(used.flat())].filter((value) => uniform.has(value) && isWorthIt(value));
}
