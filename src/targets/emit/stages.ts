// Orders the work of one step so that its plain arithmetic on reals comes in long runs, which tables can hold.

import { type Value, walkValues } from "../../ir/code.ts";
import { isArithmetic } from "../../ir/instructions.ts";
import type { Work } from "./guards.ts";

/** The other work of a stage needs only earlier stages. Its arithmetic may need that work too. */
export interface Stage {
  readonly other: Work[];
  readonly arithmetic: Value[];
}

const isOnReals = (value: Value): boolean =>
  isArithmetic(value) && value.type === "real" && value.args.every(({ type }) => type === "real");

/** `isBehindGuard` tells the values that the plan leaves to a guard's branch. */
export function stagesOf(plan: readonly Work[], isBehindGuard: (value: Value) => boolean): Stage[] {
  const stages: Stage[] = [];
  // Twice the stage, and one more for arithmetic.
  const ranks = new Map<Value, number>();
  const rankAfter = (values: readonly Value[]): number =>
    values.reduce((most, { args }) => args.reduce((rank, arg) => Math.max(rank, ranks.get(arg) ?? 0), most), 0);
  for (const work of plan) {
    const values = "guards" in work ? work.guards : [work.value];
    if ("guards" in work) {
      walkValues(
        values.flatMap(({ args }) => args),
        (value) => ranks.has(value) || !isBehindGuard(value),
        (value) => ranks.set(value, rankAfter([value])),
      );
    }
    const isArithmetic = "value" in work && isOnReals(work.value);
    const stage = (rankAfter(values) + Number(!isArithmetic)) >> 1;
    for (const value of values) ranks.set(value, 2 * stage + Number(isArithmetic));
    stages[stage] ??= { other: [], arithmetic: [] };
    if (isArithmetic) stages[stage].arithmetic.push(values[0]);
    else stages[stage].other.push(work);
  }
  return stages;
}
