// Finds the state variables that stay zero for as long as a strand is active, such as an output that is set only as it
// stabilizes. Steps neither load nor store those, and new strands and closing gaps do not copy them.

import { type Block, forEachStatement, isSequence, literalOf, type Value } from "../ir/code.ts";
import { allBlocks, type Program, STATUS, slotNumbers } from "../ir/program.ts";
import { branchResults, choiceOf } from "./skipping/assumptions.ts";
import type { CodegenOptions } from "./target.ts";
import { COLUMN, traitsOf } from "./traits.ts";

/** Past this many branches for one scalar, it is taken to change. */
const MOST_BRANCHES = 200;

const isZero = (value: Value): boolean => [0, 0n, false].some((zero) => Object.is(literalOf(value), zero));

/** The `COLUMN` bits of each state slot, `blank` included. */
export function columnBitsOf(program: Program, options: CodegenOptions): readonly number[] {
  const { columns } = traitsOf(program);
  // A debugger may write to an active strand.
  if (!program.stepped || options.debugger) return columns;
  const isBlank = program.state.map(
    ({ type }, slot) => columns[slot] === (COLUMN.named | COLUMN.changes) && !isSequence(type),
  );
  const slotOf = slotNumbers(program.state);
  const { create, start, update } = program.entries;

  const births = [create.yields];
  for (const block of allBlocks(program)) forEachStatement(block, ({ op, args }) => op === "new" && births.push(args));
  for (const state of births) for (const [at, slot] of slotOf.entries()) isBlank[slot] &&= isZero(state[at]);

  for (const method of start ? [start, update] : [update]) {
    const isKept = keptWhileActive(method);
    for (const [at, slot] of slotOf.entries()) isBlank[slot] &&= isKept(at);
  }
  return columns.map((bits, slot) => (isBlank[slot] ? bits | COLUMN.blank : bits));
}

/** Tells whether a method leaves a scalar of the state as it was, or zero, whenever the strand stays active. */
function keptWhileActive(method: Block): (at: number) => boolean {
  const results = branchResults(method);
  return (at) => {
    let branches = 0;
    const holds = (status: Value, value: Value): boolean => {
      if (value === method.params[at] || isZero(value)) return true;
      if (status.op === "const") return literalOf(status) !== STATUS.active;
      const [ofStatus, ofValue] = [choiceOf(results, status), choiceOf(results, value)];
      if (++branches > MOST_BRANCHES) return false;
      if (ofStatus && ofStatus[0] === ofValue?.[0]) return [1, 2].every((side) => holds(ofStatus[side], ofValue[side]));
      if (ofStatus) return [1, 2].every((side) => holds(ofStatus[side], value));
      return false;
    };
    return holds(method.yields[0], method.yields[at + 1]);
  };
}
