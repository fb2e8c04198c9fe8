// Plans which probes a program skips in empty space. "Skipping empty space" in `docs/generated-code.md` has the design.

import { type Block, type Value, type ValueOf, valuesOf } from "../../ir/code.ts";
import { allBlocks, type Program } from "../../ir/program.ts";
import { oncePerProgram } from "../once.ts";
import { calledFunctions, methodsOf } from "../traits.ts";
import { Assumptions, branchResults, type Choice, type Fact } from "./assumptions.ts";
import { type Comparison, comparisonOf, outcomeInAir } from "./comparisons.ts";
import { type Leap, planLeap } from "./leap.ts";
import { isComparison, type OwnTest, outcomeOf, ownTestsOf } from "./own-thresholds.ts";

/** Each rule costs a map, and on a device a kernel parameter. */
const MOST_RULES = 4;
/** These bound the time and the depth of the analysis. */
const MOST_VALUES = 3000;
const MOST_PROBES = 16;
const MOST_COMPARISONS = 6;

/** A probe that nothing needs where its comparisons have these outcomes. Such a place is empty. */
export interface Skip {
  readonly probe: ValueOf<"probe">;
  readonly tests: readonly (Comparison & { readonly outcome: boolean })[];
  /** These take the place of `tests` where no threshold that all strands share will do. */
  readonly ownTests?: readonly OwnTest[];
}

export interface SkipPlan {
  readonly skips: readonly Skip[];
  /** Probes with the same image, kernel and tests share a rule, for which the runtime makes one map. */
  readonly rules: readonly Skip[];
  readonly ruleOf: ReadonlyMap<ValueOf<"probe">, number>;
  readonly leap?: Leap;
}

export const skipPlanOf = oncePerProgram(makePlan);

function makePlan(program: Program): SkipPlan {
  const { update } = program.entries;
  const methods = methodsOf(program);
  const callees = calledFunctions(program, methods).map((index) => program.functions[index]);
  const others = [...callees, ...methods.filter((method) => method !== update)];
  const { skips, leap } = planUpdate(program);
  const keys: string[] = [];
  const rules: Skip[] = [];
  const ruleOf = new Map<ValueOf<"probe">, number>();
  const shared = [...skips, ...others.flatMap((block) => optionsIn(program, block).map(([first]) => first))];
  const found = [...shared, ...[update, ...others].flatMap((block) => ownSkipsIn(program, block, shared))];
  // Functions may share a value that depends on none of their parameters, but its tests are about only one of them.
  const all = found.filter(
    ({ probe }) => allBlocks(program).filter((block) => valuesOf(block).has(probe)).length === 1,
  );
  for (const skip of all) {
    const key = ruleKey(skip);
    if (!keys.includes(key) && keys.length < MOST_RULES) {
      keys.push(key);
      rules.push(skip);
    }
    if (keys.includes(key)) ruleOf.set(skip.probe, keys.indexOf(key));
  }
  return {
    skips: all.filter(({ probe }) => ruleOf.has(probe)),
    rules,
    ruleOf,
    leap: leap?.probes.every((probe) => ruleOf.has(probe)) ? leap : undefined,
  };
}

/** Where a probe can be skipped on either side of its tests, the side that lets a strand leap is taken. */
function planUpdate(program: Program): { skips: Skip[]; leap?: Leap } {
  const options = optionsIn(program, program.entries.update);
  const sides = [options.map(([first]) => first), options.map((both) => both[both.length - 1])];
  for (const skips of program.stepped || options.length === 0 ? [] : sides) {
    const leap = planLeap(program, new Map(skips.map(({ probe, tests }) => [probe, factsOf(tests)])));
    if (leap) return { skips, leap };
  }
  return { skips: sides[0] };
}

/** For each probe of the function that can be skipped: in air, in its opposite, or both. */
function optionsIn(program: Program, block: Block): Skip[][] {
  const values = valuesOf(block);
  if (values.size > MOST_VALUES) return [];
  const byProbe = new Map<ValueOf<"probe">, Comparison[]>();
  for (const value of values) {
    const found = comparisonOf(value);
    if (found && isBounded(program, found.probe))
      byProbe.set(found.probe, [...(byProbe.get(found.probe) ?? []), found]);
  }
  if (byProbe.size === 0) return [];
  const branches = branchResults(block);
  const options = [...byProbe].slice(0, MOST_PROBES).map(([probe, comparisons]) => {
    const onEachSide = (guess: (comparison: Comparison) => boolean): Skip[] =>
      [true, false].flatMap((side) => {
        const tests = comparisons
          .slice(0, MOST_COMPARISONS)
          .map((test) => ({ ...test, outcome: guess(test) === side }));
        return withFewestTests(block, branches, { probe, tests }) ?? [];
      });
    const atAnEnd = onEachSide(outcomeInAir);
    // Otherwise the empty values may lie between two thresholds.
    return atAnEnd.length > 0 ? atAnEnd : onEachSide(() => false);
  });
  return options.filter(({ length }) => length > 0);
}

function ownSkipsIn(program: Program, block: Block, shared: readonly Skip[]): Skip[] {
  const values = valuesOf(block);
  const probes = (values.size > MOST_VALUES ? [] : [...values])
    .filter((value) => value.op === "probe")
    .filter((probe) => isBounded(program, probe) && probe.kernel !== "nearest")
    .filter((probe) => !shared.some((skip) => skip.probe === probe))
    .slice(0, MOST_PROBES);
  if (probes.length === 0) return [];
  const branches = branchResults(block);
  return probes
    .map((probe) => ({ probe, tests: [], ownTests: ownTestsOf(block, branches, probe) }))
    .filter(({ ownTests }) => ownTests.length > 0);
}

/** The runtime knows the ranges of scalar images, from which it bounds values but no derivatives. */
export function isBounded(program: Program, { image, orders }: ValueOf<"probe">): boolean {
  const { dimension, shape } = program.images[image];
  return dimension > 1 && shape.length === 0 && orders.every((order) => order === 0);
}

function withFewestTests(block: Block, branches: ReadonlyMap<Value, Choice>, skip: Skip): Skip | undefined {
  const suffice = (tests: Skip["tests"]): boolean =>
    !new Assumptions(branches, factsOf(tests)).needs(block, skip.probe);
  if (!suffice(skip.tests)) return undefined;
  let { tests } = skip;
  // The later tests tend to be those of branches, which a leap must know of.
  for (const test of skip.tests) {
    const rest = tests.filter((other) => other !== test);
    if (rest.length > 0 && suffice(rest)) tests = rest;
  }
  return { ...skip, tests };
}

export function factsOf(tests: Skip["tests"]): Fact[] {
  return tests.map(({ condition, outcome }) => [condition, outcome]);
}

/** What holds where the probe is skipped. */
export function factsWhereSkipped({ tests, ownTests = [] }: Skip): Fact[] {
  return [...factsOf(tests), ...ownTests.filter(isComparison).map((own): Fact => [own.test, outcomeOf(own)])];
}

function ruleKey({ probe: { image, kernel, border }, tests }: Skip): string {
  const chains = tests.map(({ links, outcome }) => [
    outcome,
    links.map(({ op, shared, sharedIsFirst }) => [
      op,
      sharedIsFirst,
      shared?.op === "global" ? `global ${shared.slot} ${shared.part}` : String(shared?.literal),
    ]),
  ]);
  return JSON.stringify([image, kernel, border, chains]);
}
