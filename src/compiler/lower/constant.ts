// The value of a constant expression. It is lowered and run like any other, so the two cannot disagree.

import { Builder } from "../../ir/builder.ts";
import type { Literal } from "../../ir/instructions.ts";
import { EvaluationError, interpret } from "../../ir/interpret.ts";
import type { Precision } from "../../ir/program.ts";
import type { Expression } from "../typed.ts";
import { lowerValue } from "./expressions.ts";
import { Refusal } from "./refusal.ts";
import { Scope } from "./scope.ts";
import { Unit } from "./unit.ts";

/** `problem` completes the sentence "cannot work out this constant: ...". */
export function evaluateConstant(
  expression: Expression,
  precision: Precision,
): { values: Literal[] } | { problem: string } {
  const builder = new Builder(precision);
  try {
    const block = builder.block([], () => lowerValue(new Scope(new Unit(builder)), expression));
    return { values: interpret(block, precision) };
  } catch (error) {
    if (error instanceof EvaluationError || error instanceof Refusal) return { problem: error.message };
    throw error;
  }
}
