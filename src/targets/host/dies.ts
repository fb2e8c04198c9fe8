// Whether a program can remove strands, which decides the order in which the sequential target keeps them.

import { forEachStatement, type Value } from "../../ir/code.ts";
import { type Program, STATUS } from "../../ir/program.ts";
import { statementsUsed } from "../traits.ts";

export function dies(program: Program): boolean {
  const { start, update, globalStart, globalUpdate } = program.entries;
  const globalBlocks = [globalStart, globalUpdate].filter((block) => block !== undefined);
  if (statementsUsed(program, globalBlocks).has("die")) return true;

  const methods = [start, update].filter((method) => method !== undefined);
  // A statement's results line up with the last of its blocks' yields, and with the last of a loop's operands.
  const sources = new Map<Value, Value[]>();
  for (const method of methods) {
    forEachStatement(method, ({ results, blocks, args, op }) => {
      if (blocks.length === 0) return;
      const lists = [...blocks.map((block) => block.yields), ...(op === "if" ? [] : [args])];
      for (const [index, result] of results.entries()) {
        sources.set(
          result,
          lists.flatMap((list) => list.at(index - results.length) ?? []),
        );
      }
    });
  }
  // A set's iteration also reaches what is added meanwhile.
  const statuses = new Set(methods.map((method) => method.yields[0]));
  for (const status of statuses) {
    if (status.op === "const" && status.attrs[0] === STATUS.dead) return true;
    for (const source of sources.get(status) ?? status.args) if (source.type === "int") statuses.add(source);
  }
  return false;
}
