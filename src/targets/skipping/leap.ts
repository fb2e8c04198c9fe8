// Plans a leap: many idle steps in a row, after one look at the map has shown that they all stay in empty space.

import type { Block, Value, ValueOf } from "../../ir/code.ts";
import type { Program } from "../../ir/program.ts";
import { Assumptions, branchResults, type Fact } from "./assumptions.ts";
import { Copier, conditionsForIdling, FusingBuilder } from "./idle-step.ts";
import { Motions } from "./motion.ts";
import { type IdleStep, Stepper } from "./stepper.ts";

/** Three pieces of code. All have the state as their parameters, and none has an effect. */
export interface Leap {
  /** The probes whose positions must lie in empty space. */
  readonly probes: readonly ValueOf<"probe">[];
  /** Yields the coordinates of each. */
  readonly positions: Block;
  /** Yields for each the change of its coordinates in a step, and then how far rounding may add to that. */
  readonly courses: Block;
  /** Also takes the most steps, and yields how many it took and then the state. */
  readonly steps: Block;
  /** The fused sums of all three. */
  readonly fusions: ReadonlyMap<Value, number>;
}

/** `skips` has what holds for each probe of `update` in empty space. */
export function planLeap(program: Program, skips: ReadonlyMap<ValueOf<"probe">, readonly Fact[]>): Leap | undefined {
  const { update } = program.entries;
  const inEmptySpace = new Assumptions(branchResults(update), [...skips.values()].flat());
  const conditions = conditionsForIdling(update, inEmptySpace);
  if (!conditions) return undefined;
  const whileIdle = conditions.reduce((assumed, fact) => assumed.with(fact), inEmptySpace);
  const builder = new FusingBuilder(program);
  const state = update.params.map(({ type }) => builder.unique({ op: "bound" }, type));
  const step: IdleStep = {
    tests: (from) =>
      new Copier(program, builder, inEmptySpace, from)
        .copy(conditions.map(([condition]) => condition))
        ?.map((test, at) => (conditions[at][1] ? test : builder.op("not", test))),
    next: (from) => new Copier(program, builder, whileIdle, from).copy(update.yields.slice(1)),
  };
  const [tests, next] = [step.tests(state), step.next(state)];
  if (!tests || !next) return undefined;

  // Copying a position may consult the tests of other probes, so all are copied before the unneeded are left out.
  const copier = new Copier(program, builder, inEmptySpace, state);
  const places = [...skips].map(([probe, facts]) => ({
    probe,
    facts,
    position: copier.copy(probe.args.slice(0, probe.orders.length)),
  }));
  const needed = places.filter(({ facts }) => facts.some(([condition]) => inEmptySpace.consulted.has(condition)));
  const motions = new Motions(builder, state, next);
  const [positions, courses]: Value[][] = [[], []];
  for (const { position } of needed) {
    const moves = position?.map((coordinate) => motions.of(coordinate));
    if (!position || !moves?.every((motion) => motion !== undefined)) return undefined;
    positions.push(...position);
    courses.push(...moves.map(({ rate }) => rate ?? builder.constant(0)), motions.slackOf(moves));
  }
  if (needed.length === 0) return undefined;

  const stepper = new Stepper(builder, step, state, motions);
  const { params, body, yields } = builder.block(["int"], ([most]) => stepper.take(most, tests));
  return {
    probes: needed.map(({ probe }) => probe),
    positions: { params: state, body: [], yields: positions },
    courses: { params: state, body: [], yields: courses },
    steps: { params: [...state, ...params], body, yields },
    fusions: builder.fusions,
  };
}
