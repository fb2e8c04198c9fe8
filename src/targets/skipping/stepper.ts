// Builds the code that takes up to so many idle steps, and stops before the first that is not idle.

import { literalOf, typesOf, type Value } from "../../ir/code.ts";
import type { FusingBuilder } from "./idle-step.ts";
import { LONGEST_LEAP, type Motions, SAFE_INT } from "./motion.ts";

/** An int that grows by more than this in a step might wrap during a leap. */
const LARGEST_INCREMENT = 1024n;

/** Each builds code for a step from the given state, and succeeds for all states if it does for one. */
export interface IdleStep {
  /** All must hold for the step to be idle. */
  tests(from: readonly Value[]): Value[] | undefined;
  next(from: readonly Value[]): Value[] | undefined;
}

/** Here, lists of values stand for the state variables that an idle step changes. */
export class Stepper {
  readonly #builder: FusingBuilder;
  readonly #step: IdleStep;
  readonly #state: readonly Value[];
  readonly #changing: readonly Value[];
  readonly #motions: Motions;

  constructor(builder: FusingBuilder, step: IdleStep, state: readonly Value[], motions: Motions) {
    this.#builder = builder;
    this.#step = step;
    this.#state = state;
    this.#changing = state.filter((value) => motions.nextOf(value));
    this.#motions = motions;
  }

  /** Gives the number of steps, and the whole state after them. `tests` are those of the first step. */
  take(most: Value, tests: readonly Value[]): Value[] {
    const isSteady = (value: Value): boolean => {
      const increment = this.#motions.incrementOf(value);
      return increment !== undefined && (value.type === "real" || isSmall(increment));
    };
    const testsOnlyEnds = this.#changing.every(isSteady) && tests.every((test) => this.#turnsOnce(test));
    const [taken, ...changed] = testsOnlyEnds ? this.#testingTheEnds(most) : this.#testingEach(most);
    return [taken, ...this.#whole(changed)];
  }

  #whole(changed: readonly Value[]): Value[] {
    return this.#state.map((value) => changed[this.#changing.indexOf(value)] ?? value);
  }

  #isIdle(from: readonly Value[], also = this.#builder.constant(true)): Value {
    const tests = this.#step.tests(this.#whole(from)) as Value[];
    return tests.reduce((all, test) => this.#builder.op("and", all, test), also);
  }

  #next(from: readonly Value[]): Value[] {
    const next = this.#step.next(this.#whole(from)) as Value[];
    return this.#changing.map((value) => next[this.#state.indexOf(value)]);
  }

  /** The body gives whether to go on, and the next values. */
  #repeat(times: Value, initial: readonly Value[], body: (carried: Value[]) => Value[]): Value[] {
    const builder = this.#builder;
    const block = builder.block(["int", ...typesOf(initial)], ([, ...carried]) => body(carried));
    return builder.statement({ op: "for" }, [builder.int(1), times, ...initial], typesOf(initial), [block]);
  }

  #testingEach(most: Value): Value[] {
    const builder = this.#builder;
    return this.#repeat(most, [builder.int(0), ...this.#changing], ([count, ...from]) => {
      const isIdle = this.#isIdle(from);
      const next = [builder.add(count, builder.int(1)), ...this.#next(from)];
      return [isIdle, ...next.map((value, at) => builder.select(isIdle, value, [count, ...from][at]))];
    });
  }

  /** Whether the test compares a steadily changing variable with something still, so that it turns at most once. */
  #turnsOnce(test: Value): boolean {
    const motions = this.#motions;
    const isSteady = (value: Value): boolean =>
      value.op === "real"
        ? isSteady(value.args[0])
        : this.#changing.some((variable) => value === variable || value === motions.nextOf(variable));
    if (test.op === "not") return this.#turnsOnce(test.args[0]);
    if (motions.isStill(test)) return true;
    const isComparison = test.op === "lt" || test.op === "le";
    return isComparison && test.args.some(isSteady) && test.args.some((arg) => motions.isStill(arg));
  }

  /** A real is rounded in each step, so only an int can be had from a formula. */
  #after(steps: Value): Value[] {
    const builder = this.#builder;
    const reals = this.#changing.filter(({ type }) => type === "real");
    const advance = (carried: readonly Value[]): Value[] => {
      const next = this.#next(this.#changing.map((value) => carried[reals.indexOf(value)] ?? value));
      return [builder.constant(true), ...next.filter(({ type }) => type === "real")];
    };
    const advanced = reals.length > 0 ? this.#repeat(steps, reals, advance) : [];
    return this.#changing.map(
      (value) =>
        advanced[reals.indexOf(value)] ??
        builder.add(value, builder.mul(steps, this.#motions.incrementOf(value) as Value)),
    );
  }

  /** If the first step and the last are idle, so are all between. Only a strand's final leap usually fails that. */
  #testingTheEnds(most: Value): Value[] {
    const builder = this.#builder;
    const ints = this.#changing.filter(({ type }) => type === "int");
    const cannotWrap = ints
      .flatMap((value) => [
        builder.op("lt", builder.int(-SAFE_INT), value),
        builder.op("lt", value, builder.int(SAFE_INT)),
      ])
      .reduce((all, test) => builder.op("and", all, test), builder.constant(true));
    const firstIsIdle = this.#isIdle(this.#changing, cannotWrap);
    const beforeLast = this.#after(builder.sub(most, builder.int(1)));
    const areIdle = builder.op("and", builder.op("lt", builder.int(0), most), this.#isIdle(beforeLast, firstIsIdle));
    const fewer = (): Value[] =>
      ints.length === this.#changing.length ? this.#searching(most, firstIsIdle) : this.#testingEach(most);
    return [...builder.branch(areIdle, () => [most, ...this.#next(beforeLast)], fewer)];
  }

  /** A binary search for the last idle step. */
  #searching(most: Value, firstIsIdle: Value): Value[] {
    const builder = this.#builder;
    // The bit is a real, since lanes divide ints slowly.
    const initial = [builder.int(0), builder.constant(LONGEST_LEAP / 2)];
    const [taken] = this.#repeat(builder.int(Math.log2(LONGEST_LEAP)), initial, ([found, bit]) => {
      const trial = builder.add(found, builder.op("int", bit));
      const isIdle = this.#isIdle(this.#after(builder.sub(trial, builder.int(1))), firstIsIdle);
      const isGood = builder.op("and", builder.op("le", trial, most), isIdle);
      return [firstIsIdle, builder.select(isGood, trial, found), builder.mul(bit, builder.constant(0.5))];
    });
    return [taken, ...this.#after(taken)];
  }
}

function isSmall(value: Value): boolean {
  const literal = literalOf(value.op === "neg" ? value.args[0] : value);
  return typeof literal === "bigint" && -LARGEST_INCREMENT <= literal && literal <= LARGEST_INCREMENT;
}
