// How a value moves over a series of idle steps, if it moves in a straight line but for rounding.

import type { Value } from "../../ir/code.ts";
import type { FusingBuilder } from "./idle-step.ts";

/** The most steps in one leap. `runtime/include/skipping/spots.h` has the same. */
export const LONGEST_LEAP = 256;
/** Ints below this size have not wrapped. */
export const SAFE_INT = 2 ** 30;
const DEEPEST = 32;
/** The relative error of one rounding, at either precision. */
const ROUNDING = 2 ** -24;
/**
 * An operation errs by at most five roundings, as a device's division may. It does so at both ends of a leap and in the
 * rate, and sizes are doubled.
 */
const ROUNDINGS_PER_OPERATION = 8;
/** A size of at least this much covers the error of a result that underflows. */
const UNDERFLOW = 2 ** -100;

export interface Motion {
  /** The change in each step, as a real. Absent if there is none. */
  readonly rate?: Value;
  /** Twice the most that the value could be during a leap if none of its terms cancelled. Not finite after an overflow. */
  readonly size: Value;
  /** The longest chain of operations. */
  readonly depth: number;
  /** Whether it comes from a real that is rounded anew in each step. */
  readonly drifts: boolean;
}

export class Motions {
  readonly #builder: FusingBuilder;
  /** The next value of each state variable that an idle step changes. */
  readonly #next: ReadonlyMap<Value, Value>;
  readonly #still = new Map<Value, boolean>();
  readonly #motions = new Map<Value, Motion | undefined>();

  constructor(builder: FusingBuilder, before: readonly Value[], after: readonly Value[]) {
    this.#builder = builder;
    this.#next = new Map(before.flatMap((value, at) => (after[at] === value ? [] : [[value, after[at]] as const])));
  }

  isStill(value: Value): boolean {
    const still = this.#still.get(value) ?? (!this.#next.has(value) && value.args.every((arg) => this.isStill(arg)));
    this.#still.set(value, still);
    return still;
  }

  /** The state variable's value after one step, if that differs. */
  nextOf(variable: Value): Value | undefined {
    return this.#next.get(variable);
  }

  /** What each step adds to a state variable, if that is always the same. */
  incrementOf(variable: Value): Value | undefined {
    const { op, args } = this.#next.get(variable) ?? variable;
    const other = args[0] === variable ? args[1] : op === "add" && args[1] === variable ? args[0] : undefined;
    if ((op !== "add" && op !== "sub") || !other || !this.isStill(other)) return undefined;
    const amount = this.#builder.unfused(other);
    return op === "add" ? amount : this.#builder.op("neg", amount);
  }

  of(value: Value): Motion | undefined {
    if (!this.#motions.has(value)) {
      const motion = this.#find(value);
      this.#motions.set(value, motion && motion.depth <= DEEPEST ? motion : undefined);
    }
    return this.#motions.get(value);
  }

  /** How far rounding can take any of these values from its straight line, during one leap. */
  slackOf(motions: readonly Motion[]): Value {
    const builder = this.#builder;
    const depth = Math.max(...motions.map((motion) => motion.depth));
    const roundings = depth * ROUNDINGS_PER_OPERATION + (motions.some(({ drifts }) => drifts) ? LONGEST_LEAP : 0);
    // Unlike `max`, a sum keeps a NaN.
    const size = motions.map((motion) => motion.size).reduce((sum, next) => builder.add(sum, next));
    return builder.mul(size, builder.constant(roundings * ROUNDING));
  }

  #real(value: Value): Value {
    return value.type === "int" ? this.#builder.op("real", value) : this.#builder.unfused(value);
  }

  #scaled(value: Value, factor: Value, plus = this.#builder.constant(UNDERFLOW)): Value {
    return this.#builder.fused("add", 0, [this.#builder.op("abs", value), factor], plus);
  }

  #find(value: Value): Motion | undefined {
    const builder = this.#builder;
    const two = builder.constant(2);
    if (this.isStill(value)) return { size: this.#scaled(this.#real(value), two), depth: 1, drifts: false };
    if (this.#next.has(value)) {
      const increment = this.incrementOf(value);
      if (!increment) return undefined;
      const rate = this.#real(increment);
      const size = this.#scaled(this.#real(value), two, this.#scaled(rate, builder.constant(2 * LONGEST_LEAP)));
      return { rate, size, depth: 1, drifts: value.type === "real" };
    }
    const { op, args } = value;
    if (op === "add" || op === "sub") return this.#sum(op, args);
    const moving = args.findIndex((arg) => !this.isStill(arg));
    const inner = ["neg", "real", "mul", "div"].includes(op) ? this.of(args[moving]) : undefined;
    if (!inner?.rate) return undefined;
    const { rate, size } = inner;
    const outer = { ...inner, depth: inner.depth + 1 };
    if (op === "neg") return { ...outer, rate: builder.op("neg", rate) };
    if (op === "real") {
      const fits = builder.op("le", size, builder.constant(SAFE_INT));
      return { ...outer, size: builder.select(fits, size, builder.constant(Infinity)) };
    }
    if (!this.isStill(args[1 - moving])) return undefined;
    const factor = this.#real(args[1 - moving]);
    if (op === "mul") return { ...outer, rate: builder.mul(rate, factor), size: this.#scaled(factor, size) };
    if (moving !== 0 || value.type !== "real") return undefined;
    const quotient = builder.div(size, builder.op("abs", factor));
    return { ...outer, rate: builder.div(rate, factor), size: builder.add(quotient, builder.constant(UNDERFLOW)) };
  }

  #sum(op: "add" | "sub", args: readonly Value[]): Motion | undefined {
    const builder = this.#builder;
    const [left, right] = args.map((arg) => this.of(arg));
    if (!left || !right) return undefined;
    const second = right.rate && op === "sub" ? builder.op("neg", right.rate) : right.rate;
    return {
      rate: left.rate && second ? builder.add(left.rate, second) : (left.rate ?? second),
      size: builder.add(left.size, right.size),
      depth: Math.max(left.depth, right.depth) + 1,
      drifts: left.drifts || right.drifts,
    };
  }
}
