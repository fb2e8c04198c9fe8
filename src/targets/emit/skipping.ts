// Writes the code that looks up a probe in a map of empty space.

import type { ValueOf } from "../../ir/code.ts";
import { supportOf } from "../../ir/kernels.ts";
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

/** The C call that finds a probe's position in its rule's map. */
export function spotOf(mode: Mode, { kernel }: ValueOf<"probe">, rule: number, position: readonly string[]): string {
  const shift = kernel === "nearest" ? 0 : supportOf(kernel) - 1;
  return `dd_find_spot(cx, &${mapOf(rule)}, ${position.length}, ${shift}, ${threeOf(mode, position).join(", ")})`;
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
