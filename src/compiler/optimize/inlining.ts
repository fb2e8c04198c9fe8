// Chooses the functions that are copied into their callers.

import { callsIn } from "../../ir/calls.ts";
import { type Block, forEachStatement, valuesOf } from "../../ir/code.ts";
import { allBlocks, type Program } from "../../ir/program.ts";

/** Sizes count scalar operations. A probe is worth many. */
const PROBE_SIZE = 20;
const ALWAYS_BELOW = 24;
const NEVER_ABOVE = 2000;
const GROWTH_PER_FUNCTION = 5000;
const GROWTH_IN_ALL = 10_000;
/** Inlining recurses along a chain of calls, so a long chain would overflow the stack. */
const LONGEST_CHAIN = 40;

function sizeOf(block: Block): number {
  let size = 0;
  for (const { op, args } of valuesOf(block)) size += op === "probe" ? PROBE_SIZE : Math.ceil(args.length / 3);
  forEachStatement(block, () => size++);
  return size;
}

export function chooseInlined(program: Program): Set<number> {
  const calls = program.functions.map(() => 0);
  for (const block of allBlocks(program)) for (const callee of callsIn(block)) calls[callee]++;
  const inlined = new Map<number, { readonly size: number; readonly chain: number }>();
  let budget = GROWTH_IN_ALL;
  for (const [index, block] of program.functions.entries()) {
    const copied = callsIn(block).flatMap((callee) => inlined.get(callee) ?? []);
    const size = copied.reduce((total, callee) => total + callee.size, sizeOf(block));
    const chain = copied.reduce((longest, callee) => Math.max(longest, callee.chain), 0) + 1;
    // Even a single call counts: it makes its caller longer, and a C compiler is slow over one huge function.
    const growth = size < ALWAYS_BELOW ? 0 : size * calls[index];
    if (size > NEVER_ABOVE || chain > LONGEST_CHAIN || growth > Math.min(budget, GROWTH_PER_FUNCTION)) continue;
    budget -= growth;
    inlined.set(index, { size, chain });
  }
  return new Set(inlined.keys());
}
