// The last step of a probe: one line is summed over x.

import type { Probe } from "../../../ir/instructions.ts";
import { lineOf, missingParts, writeLines } from "./lines.ts";
import type { Window } from "./window.ts";

/** The text of a probe's value. Any lines that it lacks are written together with those that its companions lack. */
export function sumOf(window: Window, probe: Probe, companions: readonly Probe[]): string {
  if (missingParts(window, [probe]).length > 0) writeLines(window, missingParts(window, companions));
  const [order, y = 0, z = 0] = probe.orders;
  const line = (first: number): string | undefined => lineOf(window, { y, z, first });
  if (window.packsWeights && window.components === 1)
    return `dd_quad_dot(${window.packedWeights(0, order)}, ${line(0)})`;
  return window.weights(0, order).reduce((sum, weight, tap) => {
    const { first, part } = window.locate(tap, probe.component);
    const sample = `DD_PART(${line(first)}, ${part})`;
    return tap === 0 ? `${weight} * ${sample}` : `dd_fma(${weight}, ${sample}, ${sum})`;
  }, "");
}

/** The weights of all taps add up to 1, or to 0 in a derivative. The border's weight is that total less those of the taps inside. */
export function withBorder(window: Window, { orders }: Probe, sum: string, fill: string): string {
  const whole = window.real(orders.some((order) => order > 0) ? 0 : 1);
  const covered = orders.map((order, axis) => `(${window.weights(axis, order).join(" + ")})`).join(" * ");
  const outside = orders.map((_, axis) => window.taps.map((tap) => window.isTapOutside(axis, tap)));
  const inner = window.context.text.define("dd_real", sum);
  const misses = outside.map((taps) => `(${taps.join(" & ")})`).join(" | ");
  const touches = outside.flatMap((taps) => [taps[0], taps[taps.length - 1]]).join(" | ");
  const mixed = `DD_SELECT(${misses}, ${window.real(0)}, ${inner}) + ${fill} * (${whole} - ${covered})`;
  return `DD_SELECT(${touches}, ${mixed}, ${inner})`;
}
