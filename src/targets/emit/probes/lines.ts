// Sums a window over z, then y, into lines: rows of partial sums along x. Its samples are loaded in quads, once for all
// the derivatives that are wanted.

import type { Probe } from "../../../ir/operations.ts";
import { maskArgument, samples } from "../spelling.ts";
import { QUAD, range, type Window } from "./window.ts";

/** In lanes, a window of no more quads than this is unrolled, so that its lines stay in registers. */
const MOST_UNROLLED = 8;

/** One quad of a line: these derivatives along y and z, at this offset in the row. */
export interface LinePart {
  readonly y: number;
  readonly z: number;
  readonly chunk: number;
}

function keyOf({ probe, position, masksTaps }: Window, { y, z, chunk }: LinePart): string {
  return `line ${probe.image} ${probe.kernel} ${probe.border} ${position} ${masksTaps} ${y} ${z} ${chunk}`;
}

/** The part's variable, if it has been written. */
export function lineOf(window: Window, part: LinePart): string | undefined {
  return window.context.text.recall(keyOf(window, part));
}

/** The parts that the probes need and that have not been written. */
export function missingParts(window: Window, probes: readonly Probe[]): LinePart[] {
  const parts = probes.flatMap(({ component, orders: [, y = 0, z = 0] }) =>
    window.taps.map((tap) => ({ y, z, chunk: Math.floor((tap * window.components + component) / QUAD) })),
  );
  const distinct = new Map(parts.map((part) => [keyOf(window, part), part]));
  return [...distinct.values()].filter((part) => !lineOf(window, part));
}

export function writeLines(window: Window, parts: readonly LinePart[]): void {
  const { context, probe, taps, image, isInside } = window;
  const { text, mode } = context;
  const cells = range(3).map((axis) => (axis < image.dimension ? window.cell(axis) : window.real(0)));
  // Weights are written outside the block below, where later lines can use them too.
  for (const { y, z } of parts) for (const [axis, order] of [y, z].entries()) window.weights(axis + 1, order);
  const lines = parts.map(() => text.fresh("line"));
  text.line(`dd_line ${lines.join(", ")};`);
  text.block("", () => {
    const mapping = isInside ? "inside" : probe.border === "constant" ? "clamp" : probe.border;
    const form = [image.dimension, taps.length / 2, window.components, `DD_SAMPLE_${image.sample}`, `DD_${mapping}`];
    text.line(`const dd_form form = {${form.join(", ").toUpperCase()}};`);
    text.line(
      `const dd_window w = dd_open(cx, &${samples(probe.image)}, form, ${cells.join(", ")}${maskArgument(context)});`,
    );
    if (mode === "lanes") {
      const unrolled = parts.length * taps.length ** (image.dimension - 1) <= MOST_UNROLLED;
      text.block(`DD_EACH_QUAD(${unrolled ? QUAD : 1})`, () => contract(window, parts, lines));
      text.line(lines.map((line) => `dd_transpose(${line});`).join(" "));
    } else if (mode === "gpu" && !isInside) {
      text.block("if (w.direct)", () => contract(window, parts, lines));
      text.block("else", () => contractMapped(window, parts, lines));
    } else {
      contract(window, parts, lines);
    }
  });
  for (const [index, part] of parts.entries()) text.remember(keyOf(window, part), lines[index]);
}

/** Gives a function that loads one quad. Lanes step from row to row, since they have too many addresses to keep. */
function loader({ context: { text, mode }, image }: Window): (y: number, z: number, first: number) => string {
  let at: readonly number[] | undefined;
  return (y, z, first) => {
    if (mode !== "lanes") return text.define("dd_quad", `DD_ROW(${image.sample}, w, form, ${y}, ${z}, ${first})`, "q");
    text.line(at ? `DD_NEXT_ROW(${y - at[0]}, ${z - at[1]});` : "DD_FIRST_ROW();");
    at = [y, z];
    return text.define("dd_quad", `DD_THIS_ROW(${image.sample}, ${first})`, "q");
  };
}

function contract(window: Window, parts: readonly LinePart[], lines: readonly string[]): void {
  const { text, mode } = window.context;
  const [rows, planes] = [1, 2].map((axis) => (axis < window.image.dimension ? window.taps : [0]));
  const load = loader(window);
  const spread = (weight: string): string =>
    mode === "lanes"
      ? text.once(`spread ${weight}`, () => text.define("dd_quad", `dd_spread(${weight}, k)`, "s"))
      : weight;
  const weigh = (weight: string | undefined, quad: string, sum: string | undefined): string => {
    if (weight === undefined) return quad;
    return sum ? `dd_quad_fma(${spread(weight)}, ${quad}, ${sum})` : `dd_quad_mul(${spread(weight)}, ${quad})`;
  };
  const sums = new Map<LinePart, string>();
  for (const chunk of new Set(parts.map((part) => part.chunk))) {
    for (const y of rows) {
      const quads = planes.map((z) => load(y, z, chunk * QUAD));
      for (const part of parts.filter((candidate) => candidate.chunk === chunk)) {
        const column = text.once(`column ${quads[0]} ${part.z}`, () => {
          const weights = window.weights(2, part.z);
          return text.define(
            "dd_quad",
            quads.reduce((sum, quad, z) => weigh(weights[z], quad, sum), ""),
            "q",
          );
        });
        sums.set(part, text.define("dd_quad", weigh(window.weights(1, part.y)[y], column, sums.get(part)), "q"));
      }
    }
  }
  const round = mode === "lanes" ? "[k]" : "";
  for (const [index, part] of parts.entries()) text.line(`${lines[index]}${round} = ${sums.get(part)};`);
}

/** On a GPU, a window that leaves the image is summed by a small loop. */
function contractMapped(window: Window, parts: readonly LinePart[], lines: readonly string[]): void {
  const { text } = window.context;
  const list = (axis: number, order: number): string =>
    text.once(`list ${axis} ${order}`, () => {
      const name = text.fresh("taps");
      text.line(`const dd_real ${name}[] = {${window.weights(axis, order).join(", ") || window.real(1)}};`);
      return name;
    });
  for (const [index, { y, z, chunk }] of parts.entries()) {
    text.line(`${lines[index]} = dd_mapped_line(w, form, ${list(1, y)}, ${list(2, z)}, ${chunk * QUAD});`);
  }
}
