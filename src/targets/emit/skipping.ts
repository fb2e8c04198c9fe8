// Writes the code that looks up a probe in a map of empty space.

import type { Value, ValueOf } from "../../ir/code.ts";
import { supportOf } from "../../ir/kernels.ts";
import { isComparison, type OwnTest, outcomeOf } from "../skipping/own-thresholds.ts";
import { widened } from "./spelling.ts";
import type { Mode, Text } from "./text.ts";

interface Place {
  readonly text: Text;
  readonly mode: Mode;
  /** In lanes: the mask of those that are running the present block. */
  readonly mask: string;
}

export const mapOf = (rule: number): string => `g->clearances[${rule}]`;

/** Three coordinates, of which those beyond the image's dimension are zero. */
export function threeOf(mode: Mode, coordinates: readonly string[]): string[] {
  const zero = widened("0", "real", mode);
  return [...coordinates, zero, zero].slice(0, 3);
}

/** The C arguments that say where a probe lies in its rule's map. */
function whereabouts(mode: Mode, { kernel }: ValueOf<"probe">, position: readonly string[]): string {
  const shift = kernel === "nearest" ? 0 : supportOf(kernel) - 1;
  return [position.length, shift, ...threeOf(mode, position)].join(", ");
}

export function spotOf(mode: Mode, probe: ValueOf<"probe">, rule: number, position: readonly string[]): string {
  return `dd_find_spot(cx, &${mapOf(rule)}, ${whereabouts(mode, probe, position)})`;
}

/**
 * In empty space the probe gets a stand-in: some value that gives its tests the same outcomes, and that nothing else needs.
 * Gives the name of the result.
 */
export function unlessEmpty(
  place: Place,
  probe: ValueOf<"probe">,
  rule: number,
  position: readonly string[],
  write: () => string,
): string {
  const { text, mode, mask } = place;
  const result = text.fresh("r");
  const isOccupied = `${spotOf(mode, probe, rule, position)}.distance == 0.0f`;
  text.line(`dd_real ${result} = ${widened(`${mapOf(rule)}.stand_in`, "real", mode)};`);
  text.block(
    `if (${mapOf(rule)}.row == 0 || ${mode === "lanes" ? `dd_any(${mask} & (${isOccupied}))` : isOccupied})`,
    () => text.line(`${result} = ${write()};`),
  );
  return result;
}

interface Trier extends Place {
  /** Writes some arithmetic as it would be if the probe had another value, and gives the names of the wanted values. */
  tryWith(probe: Value, name: string, work: readonly Value[], wanted: readonly Value[]): string[];
}

/**
 * If the tests turn out alike at both bounds of the probe's block, they do for all between, and a bound stands in for the
 * probe. Gives the name of the result.
 */
export function unlessDecided(
  trier: Trier,
  probe: ValueOf<"probe">,
  rule: number,
  tests: readonly OwnTest[],
  position: readonly string[],
  write: () => string,
): string {
  const { text, mode, mask } = trier;
  text.use("skipping/scalar-bounds");
  text.use("skipping/lane-bounds");
  const [result, isSpared] = [text.fresh("r"), text.fresh("spared")];
  // Where the probe itself is tested, only its nearer bound can fail.
  const ends = new Set(
    tests.flatMap(({ test, varying, isBelow }) => (test.args[varying] === probe ? +isBelow : [0, 1])),
  );
  text.line(`dd_real ${result} = ${widened("0", "real", mode)};`);
  text.line(`bool ${isSpared} = false;`);
  text.block(`if (${mapOf(rule)}.row != 0 && dd_tries_bounds(cx))`, () => {
    const conditions = [...ends].flatMap((end) => {
      const call = `dd_find_bound(cx, &${mapOf(rule)}, ${end}, ${whereabouts(mode, probe, position)})`;
      const bound = text.define("dd_real", call, "bound");
      text.line(`${result} = ${bound};`);
      return tests.flatMap((own) => conditionsAt(trier, probe, bound, own));
    });
    const isDecided = conditions.map((condition) => `(${condition})`).join(" & ");
    const holdsForAll = mode === "lanes" ? `!dd_any(${mask} & ~(${isDecided}))` : isDecided;
    text.line(`${isSpared} = dd_bounds_spare(cx, ${holdsForAll});`);
  });
  text.block(`if (!${isSpared})`, () => text.line(`${result} = ${write()};`));
  return result;
}

/** What must hold at one bound. Between finite ends nothing overflows, so the operand has no NaN there either. */
function conditionsAt(trier: Trier, probe: Value, bound: string, own: OwnTest): string[] {
  const { test, varying, work } = own;
  const operands = trier.tryWith(probe, bound, work.slice(0, -1), test.args);
  const isKnown = `dd_abs(${operands[varying]}) < DD_INFINITY`;
  const [less, greater] = outcomeOf(own) ? operands : operands.toReversed();
  // A tie gives `min` and `max` their first operand, and counts as true for `le` alone.
  const mayTie = isComparison(own) ? outcomeOf(own) === (test.op === "le") : varying === 1;
  return [isKnown, `${less} ${mayTie ? "<=" : "<"} ${greater}`];
}
