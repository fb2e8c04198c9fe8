// Plans a leap: many idle steps in a row, after one look at the map has shown that they all stay in empty space.

import { type Block, literalOf, typesOf, type Value, type ValueOf } from "../../ir/code.ts";
import type { Program } from "../../ir/program.ts";
import { Assumptions, branchResults, type Fact } from "./assumptions.ts";
import { Copier, conditionsForIdling, FusingBuilder } from "./idle-step.ts";
import { LONGEST_LEAP, Motions, SAFE_INT } from "./motion.ts";

/** A counter that is compared after adding a larger constant than this might wrap. */
const LARGEST_INCREMENT = 1024n;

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

  const stepper = new Stepper(builder, step, state, next, motions);
  const { params, body, yields } = builder.block(["int"], ([most]) => stepper.take(most, tests));
  return {
    probes: needed.map(({ probe }) => probe),
    positions: { params: state, body: [], yields: positions },
    courses: { params: state, body: [], yields: courses },
    steps: { params: [...state, ...params], body, yields },
    fusions: builder.fusions,
  };
}

/** Each builds code for a step from the given state, and succeeds for all states if it does for one. */
interface IdleStep {
  /** All must hold for the step to be idle. */
  tests(from: readonly Value[]): Value[] | undefined;
  next(from: readonly Value[]): Value[] | undefined;
}

/** Builds the code that takes idle steps for as long as they are idle. */
class Stepper {
  readonly #builder: FusingBuilder;
  readonly #step: IdleStep;
  readonly #state: readonly Value[];
  readonly #changing: readonly Value[];
  readonly #motions: Motions;

  constructor(builder: FusingBuilder, step: IdleStep, state: Value[], next: Value[], motions: Motions) {
    this.#builder = builder;
    this.#step = step;
    this.#state = state;
    this.#changing = state.filter((value, at) => next[at] !== value);
    this.#motions = motions;
  }

  /** Gives the number of steps, and the state after them. */
  take(most: Value, tests: readonly Value[]): Value[] {
    const onlyCounts = this.#changing.every((value) => isSmall(this.#motions.incrementOf(value)));
    return onlyCounts && tests.every((test) => this.#turnsOnce(test)) ? this.#atOnce(most) : this.#oneByOne(most);
  }

  #isIdle(from: readonly Value[], also: Value): Value {
    return (this.#step.tests(from) as Value[]).reduce((all, test) => this.#builder.op("and", all, test), also);
  }

  /** The state, with these values for the variables that change. */
  #with(changed: readonly Value[]): Value[] {
    return this.#state.map((value) => changed[this.#changing.indexOf(value)] ?? value);
  }

  #repeat(times: Value, initial: readonly Value[], body: (carried: Value[]) => Value[]): Value[] {
    const builder = this.#builder;
    const block = builder.block(["int", ...typesOf(initial)], ([, ...carried]) => body(carried));
    return builder.statement({ op: "for" }, [builder.int(1), times, ...initial], typesOf(initial), [block]);
  }

  /** A real is rounded in each step, so no formula gives it after many. */
  #oneByOne(most: Value): Value[] {
    const builder = this.#builder;
    const [taken, ...changed] = this.#repeat(most, [builder.int(0), ...this.#changing], ([count, ...carried]) => {
      const from = this.#with(carried);
      const isIdle = this.#isIdle(from, builder.constant(true));
      const next = (this.#step.next(from) as Value[]).filter((_, at) => this.#changing.includes(this.#state[at]));
      return [
        isIdle,
        builder.select(isIdle, builder.add(count, builder.int(1)), count),
        ...next.map((value, at) => builder.select(isIdle, value, carried[at])),
      ];
    });
    return [taken, ...this.#with(changed)];
  }

  /** Whether the test compares a counter with something still, so that it holds between any two steps where it does. */
  #turnsOnce(test: Value): boolean {
    const motions = this.#motions;
    const isCounter = (value: Value): boolean => this.#changing.includes(value);
    const counts = (value: Value): boolean =>
      value.op === "real"
        ? counts(value.args[0])
        : isCounter(value) || (value.op === "add" && value.args.some(isCounter) && value.args.some(isSmall));
    if (test.op === "not") return this.#turnsOnce(test.args[0]);
    if (motions.isStill(test)) return true;
    return (
      (test.op === "lt" || test.op === "le") && test.args.some(counts) && test.args.some((arg) => motions.isStill(arg))
    );
  }

  /** If the last step is not idle, a binary search finds the last that is. */
  #atOnce(most: Value): Value[] {
    const builder = this.#builder;
    const after = (steps: Value): Value[] =>
      this.#with(
        this.#changing.map((value) =>
          builder.add(value, builder.mul(steps, this.#motions.incrementOf(value) as Value)),
        ),
      );
    const cannotWrap = this.#changing.reduce((all, value) => {
      const [above, below] = [
        builder.op("lt", builder.int(-SAFE_INT), value),
        builder.op("lt", value, builder.int(SAFE_INT)),
      ];
      return builder.op("and", all, builder.op("and", above, below));
    }, builder.constant(true));
    const firstIsIdle = this.#isIdle(this.#state, cannotWrap);
    const areIdle = (steps: Value): Value => this.#isIdle(after(builder.sub(steps, builder.int(1))), firstIsIdle);
    const search = (): Value[] =>
      this.#repeat(
        builder.int(Math.log2(LONGEST_LEAP)),
        [builder.int(0), builder.constant(LONGEST_LEAP / 2)],
        ([found, bit]) => {
          // The bit is a real, since lanes divide ints slowly.
          const trial = builder.add(found, builder.op("int", bit));
          const isGood = builder.op("and", builder.op("le", trial, most), areIdle(trial));
          return [firstIsIdle, builder.select(isGood, trial, found), builder.mul(bit, builder.constant(0.5))];
        },
      ).slice(0, 1);
    const [taken] = builder.branch(areIdle(most), () => [most], search);
    return [taken, ...after(taken)];
  }
}

function isSmall(value: Value | undefined): boolean {
  const literal = value && literalOf(value.op === "neg" ? value.args[0] : value);
  return typeof literal === "bigint" && -LARGEST_INCREMENT <= literal && literal <= LARGEST_INCREMENT;
}
