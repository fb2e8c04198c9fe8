// Finds the `select`s whose first choice is seldom taken, so that the code can branch around the work behind it.
// Such a select is a guard. The builtins use guards to rescale extreme numbers (`src/compiler/lower/range.ts`).
// Which selects count as guards changes the speed of the code, and never its results.

import { type Block, forEachStatement, literalOf, type Value, valuesOf, walkValues } from "../../ir/code.ts";

/** A number is seldom this much smaller, or larger, than 1. */
const EXTREME = 2 ** 38;
/** One number is seldom this much smaller than another that it is compared with. */
const EXTREME_RATIO = 2 ** 14;
/** With no work behind them, fewer guards than this cost less than a branch. */
const LEAST_IDLE_GUARDS = 3;

function sizeOf(value: Value): number {
  const literal = literalOf(value);
  return typeof literal === "number" ? literal : Number.NaN;
}

const isAtMost = (value: Value, bound: number): boolean => sizeOf(value) > 0 && sizeOf(value) <= bound;

function isSeldomLess(left: Value, right: Value): boolean {
  if (sizeOf(left) >= EXTREME || isAtMost(right, 1 / EXTREME)) return true;
  return right.op === "mul" && right.args.some((factor) => isAtMost(factor, 1 / EXTREME_RATIO));
}

function isSeldomTrue({ op, args }: Value, depth = 0): boolean {
  if (op === "lt") return isSeldomLess(args[0], args[1]);
  const holdsFor = (arg: Value): boolean => depth < 2 && isSeldomTrue(arg, depth + 1);
  return op === "or" ? args.every(holdsFor) : op === "and" && args.some(holdsFor);
}

/** A test that was hoisted into a global has lost its shape, but a branch on it is always predicted. */
function isGuard({ op, type, args }: Value): boolean {
  return op === "select" && (type === "real" || type === "int") && (args[0].op === "global" || isSeldomTrue(args[0]));
}

/** One value, or guards with the same condition, which share a branch. */
export type Work = { readonly value: Value } | { readonly guards: readonly Value[] };

/** The values that the block computes for ordinary numbers. Only these should decide which fast paths suit a program. */
export function usualValues(block: Block): Value[] {
  const guards = new Guards(block, valuesOf(block));
  return [...valuesOf(block)].filter((value) => !guards.defers(value) && !isGuard(value));
}

/**
 * For each value that is needed only through certain choices of `select`s: their condition. Any other value gets null.
 * `isChoice` says whether an operand is such a choice. `values` are all those of the function, operands first.
 */
export function conditionsOfUse(
  root: Block,
  values: ReadonlySet<Value>,
  isChoice: (user: Value, at: number) => boolean,
): Map<Value, Value | null> {
  const conditions = new Map<Value, Value | null>();
  const use = (value: Value, condition: Value | null): void => {
    // A probe stays with the others of its window, whose work it shares.
    const agrees = value.op !== "probe" && (!conditions.has(value) || conditions.get(value) === condition);
    if (value.args.length > 0) conditions.set(value, agrees ? condition : null);
  };
  const useAlways = (used: readonly Value[]): void => {
    for (const value of used) use(value, null);
  };
  useAlways(root.yields);
  forEachStatement(root, ({ args, blocks }) => useAlways([...args, ...blocks.flatMap(({ yields }) => yields)]));
  for (const value of [...values].reverse()) {
    const inherited = conditions.get(value) ?? null;
    for (const [at, arg] of value.args.entries()) use(arg, isChoice(value, at) ? value.args[0] : inherited);
  }
  return conditions;
}

export class Guards {
  /** For a value that only first choices need, the guards' condition; for any other, null. */
  readonly #owners: ReadonlyMap<Value, Value | null>;

  /** `values` are all those of the function, operands first. */
  constructor(root: Block, values: ReadonlySet<Value>) {
    this.#owners = conditionsOfUse(root, values, (user, at) => at === 1 && isGuard(user));
  }

  /** Whether the value is computed only behind a guard. */
  defers(value: Value): boolean {
    return this.#ownerOf(value) !== null;
  }

  /** Orders the values of a step, less those that wait behind a guard. */
  plan(values: readonly Value[]): Work[] {
    return this.#plan(values, null);
  }

  /** Orders the work inside the guards' branch. */
  planBehind(guards: readonly Value[]): Work[] {
    const [condition] = guards[0].args;
    const behind = new Set<Value>();
    walkValues(
      guards.map(({ args }) => args[1]),
      (value) => behind.has(value) || this.#ownerOf(value) !== condition,
      (value) => behind.add(value),
    );
    return this.#plan([...behind], condition);
  }

  #ownerOf(value: Value): Value | null {
    return this.#owners.get(value) ?? null;
  }

  #plan(values: readonly Value[], owner: Value | null): Work[] {
    const groups = this.#group(values, owner);
    const pending = new Set(values);
    const work: Work[] = [];
    const add = (value: Value): void => {
      const guards = groups.get(value);
      if (guards) addAll(guards.flatMap(({ args }) => args));
      for (const done of guards ?? [value]) pending.delete(done);
      if (this.#ownerOf(value) === owner) work.push(guards ? { guards } : { value });
    };
    const addAll = (roots: readonly Value[]): void => walkValues(roots, (value) => !pending.has(value), add);
    addAll(values);
    return work;
  }

  /** Guards share a branch if as many guards lie in a chain before each, since then none of them needs another. */
  #group(values: readonly Value[], owner: Value | null): Map<Value, Value[]> {
    const levels = new Map<Value, number>();
    const byKey = new Map<string, Value[]>();
    for (const value of values) {
      const branches = isGuard(value) && this.#ownerOf(value) === owner;
      const level = value.args.reduce((most, arg) => Math.max(most, levels.get(arg) ?? 0), 0) + Number(branches);
      if (level > 0) levels.set(value, level);
      if (!branches) continue;
      const key = `${value.args[0].id} ${level}`;
      const group = byKey.get(key) ?? [];
      group.push(value);
      byKey.set(key, group);
    }
    const groups = new Map<Value, Value[]>();
    for (const group of byKey.values()) {
      const hasWork = group.some(({ args }) => this.#ownerOf(args[1]) === args[0]);
      if (hasWork || group.length >= LEAST_IDLE_GUARDS) for (const guard of group) groups.set(guard, group);
    }
    return groups;
  }
}
