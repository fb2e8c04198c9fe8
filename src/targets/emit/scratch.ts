// Makes a loop give back the memory of the sequences that its iterations build and drop.

import { forEachStatement, isSequence, type Statement, type Type } from "../../ir/code.ts";
import { elementBytes } from "../layout.ts";
import { statementsUsed } from "../traits.ts";
import { globalMember } from "./spelling.ts";
import type { ValueWriter } from "./values.ts";

/**
 * Writes what comes before the loop, and gives a function that writes the end of an iteration. `variables` name what the
 * loop carries.
 */
export function reclaimScratch(writer: ValueWriter, loop: Statement, variables: readonly string[]): () => void {
  const { text, program, mode } = writer;
  const used = statementsUsed(program, loop.blocks);
  const survivors = [...storesOf(loop, variables)].filter(([, type]) => isSequence(type));
  // Nothing is freed if a new strand may hold one of the sequences, or if a GPU thread would have to move one.
  const mustKeepAll = used.has("new") || (mode === "gpu" && survivors.length > 0);
  if (mustKeepAll || !(used.has("append") || used.has("concat"))) return () => undefined;

  const mark = text.define("dd_mark", "dd_scratch_mark(cx)", "mark");
  if (survivors.length === 0) return () => text.line(`dd_scratch_release(cx, ${mark});`);
  const allowance = text.fresh("allowance");
  text.line(`dd_u64 ${allowance} = dd_scratch_allowance(cx);`);
  return () =>
    text.block(`if (dd_scratch_exceeds(cx, ${allowance}))`, () => {
      const entries = survivors.map(([name, type]) => `{${name}, ${elementBytes(type, program)}}`);
      text.line(`dd_survivor survivors[] = {${entries.join(", ")}};`);
      text.line(`${allowance} = dd_scratch_compact(cx, ${mark}, survivors, ${survivors.length});`);
      for (const [index, [name]] of survivors.entries()) text.line(`${name} = survivors[${index}].sequence;`);
    });
}

/** The variables and globals through which a value outlasts its iteration. */
function storesOf({ results, blocks: [body] }: Statement, variables: readonly string[]): Map<string, Type> {
  const stores = new Map(results.map(({ type }, index) => [variables[index], type]));
  forEachStatement(body, (statement) => {
    if (statement.op !== "set") return;
    for (const [part, { type }] of statement.args.entries()) stores.set(globalMember(statement.slot, part), type);
  });
  return stores;
}
