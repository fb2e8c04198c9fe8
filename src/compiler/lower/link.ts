// The last step of lowering: callees come before callers, and the copies that differentiation worked on are dropped.

import { Builder, type Simplifier } from "../../ir/builder.ts";
import { calleesFirst } from "../../ir/calls.ts";
import type { Statement, Value } from "../../ir/code.ts";
import { entryBlocks, mapBlocks, type Program } from "../../ir/program.ts";
import { Rewriter } from "../../ir/rewrite.ts";

export function link(program: Program, simplify?: Simplifier): Program {
  const order = calleesFirst(program, [...entryBlocks(program), ...program.terms]);
  const numbers = new Map(order.map((index, number) => [index, number]));

  class Linker extends Rewriter {
    protected override value(original: Value, args: readonly Value[]): Value {
      return original.op === "variable" ? args[0] : super.value(original, args);
    }

    protected override statement(statement: Statement): void {
      super.statement(
        statement.op === "call" ? { ...statement, callee: numbers.get(statement.callee) as number } : statement,
      );
    }
  }

  const functions = order.map((index) => program.functions[index]);
  return mapBlocks({ ...program, functions }, (block) => new Linker(new Builder(program, simplify)).block(block));
}
