// Finds the probes that are tested against a threshold of the strand's own, such as the brightest value on its ray so far.
// No one map of empty space serves all strands then. Instead a strand tries its tests on the bounds of the probe's block.

import { type Block, forEachStatement, literalOf, type Value, type ValueOf, valuesOf } from "../../ir/code.ts";
import { isArithmetic } from "../../ir/instructions.ts";
import { Assumptions, type Choice } from "./assumptions.ts";

/** The tests are computed twice more for each probe, so they must be short and few. */
const MOST_VALUES_IN_TEST = 16;
const MOST_TESTS = 3;
/** With its other operand fixed, each of these only rises or only falls with the probe, however it is rounded. */
const MONOTONE: ReadonlySet<Value["op"]> = new Set(["neg", "add", "sub", "mul"]);
const TESTS: ReadonlySet<Value["op"]> = new Set(["lt", "le", "min", "max"]);

export interface OwnTest {
  /** A comparison, or a `min` or a `max`. */
  readonly test: Value;
  /** Which of its operands comes from the probe. The other is the threshold. */
  readonly varying: number;
  /** What the test computes from the probe and from values that are known before it, operands first. */
  readonly work: readonly Value[];
  /** Whether the probe is skipped where that operand is less than the threshold, and not where it is greater. */
  readonly isBelow: boolean;
}

/** Whether the first operand is the lesser where the probe is skipped, which is a comparison's outcome there. */
export const outcomeOf = ({ varying, isBelow }: OwnTest): boolean => (varying === 0) === isBelow;

export const isComparison = ({ test }: OwnTest): boolean => test.op === "lt" || test.op === "le";

/** Gives tests that leave the probe unneeded if the bounds decide them all, or none. Low values are skipped if they can be. */
export function ownTestsOf(root: Block, branches: ReadonlyMap<Value, Choice>, probe: ValueOf<"probe">): OwnTest[] {
  const { risesWithProbe, found } = testsOf(root, probe);
  const suffice = (tests: readonly OwnTest[]): boolean => {
    const facts = tests.map((own): [Value, Value | boolean] => [
      own.test,
      isComparison(own) ? outcomeOf(own) : own.test.args[1 - own.varying],
    ]);
    return !new Assumptions(branches, facts).needs(root, probe);
  };
  for (const skipsLow of found.length > 0 ? [true, false] : []) {
    let tests = found
      .map((own) => ({ ...own, isBelow: risesWithProbe.get(own.test.args[own.varying]) === skipsLow }))
      .filter((own) => isComparison(own) || own.isBelow === (own.test.op === "max"))
      .slice(0, MOST_TESTS);
    if (!suffice(tests)) continue;
    for (const own of tests) {
      const rest = tests.filter((other) => other !== own);
      if (suffice(rest)) tests = rest;
    }
    return tests;
  }
  return [];
}

/** Whether a value rises with the probe is a guess, which takes every unknown factor to be positive. */
function testsOf(root: Block, probe: ValueOf<"probe">) {
  const risesWithProbe = new Map<Value, boolean>([[probe, true]]);
  const found: Omit<OwnTest, "isBelow">[] = [];
  let known: ReadonlySet<Value> | undefined;
  for (const value of valuesOf(root)) {
    const { op, args } = value;
    const varying = args.findIndex((arg) => risesWithProbe.has(arg));
    if (varying < 0 || !(MONOTONE.has(op) || TESTS.has(op))) continue;
    known ??= variablesAt(root, probe);
    const other = args[1 - varying];
    if (other && !workOf(other, known)) continue;
    if (MONOTONE.has(op)) {
      const flips = op === "neg" || (op === "sub" && varying === 1) || (op === "mul" && Number(literalOf(other)) < 0);
      risesWithProbe.set(value, risesWithProbe.get(args[varying]) !== flips);
      continue;
    }
    const work = workOf(value, new Set([...known, probe]));
    if (work) found.push({ test: value, varying, work });
  }
  return { risesWithProbe, found };
}

/** The parameters of the function, and of each loop on which the probe's position depends. */
function variablesAt(root: Block, probe: Value): Set<Value> {
  const sources = new Set([probe]);
  for (const { args } of sources) for (const arg of args) sources.add(arg);
  const known = new Set(root.params);
  forEachStatement(root, ({ blocks }) => {
    for (const { params } of blocks)
      if (params.some((param) => sources.has(param))) for (const param of params) known.add(param);
  });
  return known;
}

/** The arithmetic that gives the value, operands first. Nothing if it needs more than that, or too much. */
function workOf(goal: Value, known: ReadonlySet<Value>): Value[] | undefined {
  const work = new Set<Value>();
  const add = (value: Value, depth: number): boolean => {
    if (known.has(value) || work.has(value) || value.op === "const" || value.op === "global") return true;
    if (!isArithmetic(value) || depth > MOST_VALUES_IN_TEST) return false;
    return value.args.every((arg) => add(arg, depth + 1)) && work.add(value).size <= MOST_VALUES_IN_TEST;
  };
  return add(goal, 0) ? [...work] : undefined;
}
