// Which of a plan's skips one build uses, and how often a strand may meet each.

import { type Block, forEachStatement, isLoop, type ValueOf, valuesOf } from "../../ir/code.ts";
import { supportOf } from "../../ir/kernels.ts";
import type { Program } from "../../ir/program.ts";
import { type CodegenOptions, runsInSteps } from "../target.ts";
import { methodsOf } from "../traits.ts";
import { Assumptions, branchResults } from "./assumptions.ts";
import { mayBeActive } from "./idle-step.ts";
import { factsWhereSkipped, type Skip, skipPlanOf } from "./index.ts";
import type { Leap } from "./leap.ts";

/** As `SkipUse` in `runtime/core/description.h`, from the least frequent to the most. */
const USES = ["Never", "AtTheEnd", "EachStep", "InLoop"] as const;

/** A probe of fewer samples costs no more than trying its tests on the bounds. */
const LEAST_TAPS_FOR_BOUNDS = { cpu: 8, gpu: 36 };

export type SkipUse = (typeof USES)[number];

export interface RuledSkip extends Skip {
  readonly rule: number;
}

export interface Skipping {
  /** The probes that are skipped one at a time. */
  readonly probes: ReadonlyMap<ValueOf<"probe">, RuledSkip>;
  readonly leap?: Leap;
  /** For each rule. */
  readonly uses: readonly SkipUse[];
}

/** A debugger must see every step and every value. The bounds hold only for exact arithmetic. */
export function flagAgainstSkipping(options: CodegenOptions): string | undefined {
  if (options.debugger) return "--debugger";
  if (options.debugSource !== undefined) return "-g";
  return options.fastMath ? "--fast-math" : undefined;
}

export function skippingOf(program: Program, options: CodegenOptions, device: "cpu" | "gpu"): Skipping {
  const plan = skipPlanOf(program);
  const uses = plan.rules.map((): SkipUse => "Never");
  const probes = new Map<ValueOf<"probe">, RuledSkip>();
  if (flagAgainstSkipping(options)) return { probes, uses };
  const leap = runsInSteps(program, options) ? undefined : plan.leap;
  for (const skip of plan.skips) {
    const { probe } = skip;
    const rule = plan.ruleOf.get(probe) as number;
    const use = useOf(program, skip);
    if (skip.ownTests && tapsOf(probe) < LEAST_TAPS_FOR_BOUNDS[device]) continue;
    if (!leap?.probes.includes(probe)) {
      // A nearest sample costs no more than a look at the map. On a GPU, a value that may be skipped cannot share its sums
      // with the derivatives beside it, which costs more in each step than it saves in the last.
      if (probe.kernel === "nearest" || (device === "gpu" && use === "AtTheEnd" && hasDerivatives(program, probe)))
        continue;
      probes.set(probe, { ...skip, rule });
    }
    if (USES.indexOf(use) > USES.indexOf(uses[rule])) uses[rule] = use;
  }
  return { probes, leap, uses };
}

function tapsOf({ kernel, orders }: ValueOf<"probe">): number {
  return kernel === "nearest" ? 1 : (2 * supportOf(kernel)) ** orders.length;
}

function useOf(program: Program, skip: Skip): SkipUse {
  const { probe } = skip;
  const method = methodsOf(program).find((block) => valuesOf(block).has(probe));
  if (!method || isInLoop(method, probe)) return "InLoop";
  const inEmptySpace = new Assumptions(branchResults(method), factsWhereSkipped(skip));
  return method === program.entries.update && mayBeActive(method.yields[0], inEmptySpace) ? "EachStep" : "AtTheEnd";
}

function isInLoop(method: Block, probe: ValueOf<"probe">): boolean {
  let found = false;
  forEachStatement(method, (statement) => {
    found ||= isLoop(statement) && valuesOf(statement.blocks[0]).has(probe);
  });
  return found;
}

function hasDerivatives(program: Program, probe: ValueOf<"probe">): boolean {
  return [...valuesOf(program.entries.update)].some(
    (other) =>
      other.op === "probe" && other !== probe && other.image === probe.image && other.args[0] === probe.args[0],
  );
}
