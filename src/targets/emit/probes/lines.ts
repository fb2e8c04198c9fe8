// Sums a window over z, then y, into lines: rows of partial sums along x. Its samples are loaded in quads, once for all
// the derivatives that are wanted.

import type { Probe } from "../../../ir/instructions.ts";
import { samples } from "../spelling.ts";
import { type LinePart, type Rows, range, type Window } from "./window.ts";

function keyOf({ probe, position, masksTaps }: Window, { y, z, first }: LinePart): string {
  return `line ${probe.image} ${probe.kernel} ${probe.border} ${position} ${masksTaps} ${y} ${z} ${first}`;
}

/** The part's variable, if it has been written. */
export function lineOf(window: Window, part: LinePart): string | undefined {
  return window.context.text.recall(keyOf(window, part));
}

/** The parts that the probes need and that have not been written. */
export function missingParts(window: Window, probes: readonly Probe[]): LinePart[] {
  const parts = probes.flatMap(({ component, orders: [, y = 0, z = 0] }) =>
    window.taps.map((tap) => ({ y, z, first: window.locate(tap, component).first })),
  );
  const distinct = new Map(parts.map((part) => [keyOf(window, part), part]));
  return [...distinct.values()].filter((part) => !lineOf(window, part));
}

export function writeLines(window: Window, parts: readonly LinePart[]): void {
  const { context, probe, taps, image, isInside, reader } = window;
  const { text } = context;
  const cells = range(3).map((axis) => (axis < image.dimension ? window.cell(axis) : window.real(0)));
  // Weights are written outside the block below, where later lines can use them too.
  for (const { y, z } of parts) for (const [axis, order] of [y, z].entries()) window.weights(axis + 1, order);
  const lines = new Map(parts.map((part) => [text.fresh("line"), part]));
  text.line(`dd_line ${[...lines.keys()].join(", ")};`);
  text.block("", () => {
    const mapping = isInside ? "inside" : probe.border === "constant" ? "clamp" : probe.border;
    const form = [image.dimension, taps.length / 2, window.components, `DD_SAMPLE_${image.sample}`, `DD_${mapping}`];
    const place = [...cells, ...reader.openArguments(window)];
    text.line(`const dd_form form = {${form.join(", ").toUpperCase()}};`);
    text.line(`const dd_window w = dd_open(cx, &${samples(probe.image)}, form, ${place.join(", ")});`);
    reader.writeLines({ window, lines, sum: (rows, wanted = lines) => sumRows(window, wanted, rows) });
  });
  for (const [line, part] of lines) text.remember(keyOf(window, part), line);
}

function sumRows(window: Window, lines: ReadonlyMap<string, LinePart>, rows: Rows): void {
  const { text } = window.context;
  const parts = [...lines.values()];
  const [ys, zs] = [1, 2].map((axis) => (axis < window.image.dimension ? window.taps : [0]));
  const weigh = (weight: string | undefined, quad: string, sum: string | undefined): string => {
    if (weight === undefined) return quad;
    const factor = rows.factor(weight);
    return sum ? `dd_quad_fma(${factor}, ${quad}, ${sum})` : `dd_quad_mul(${factor}, ${quad})`;
  };
  const sums = new Map<LinePart, string>();
  for (const first of new Set(parts.map((part) => part.first))) {
    for (const y of ys) {
      const quads = zs.map((z) => rows.load(y, z, first));
      for (const part of parts.filter((candidate) => candidate.first === first)) {
        const column = text.once(`column ${quads[0]} ${part.z}`, () => {
          const weights = window.weights(2, part.z);
          const total = quads.reduce((sum, quad, z) => weigh(weights[z], quad, sum), "");
          return text.define("dd_quad", total, "q");
        });
        sums.set(part, text.define("dd_quad", weigh(window.weights(1, part.y)[y], column, sums.get(part)), "q"));
      }
    }
  }
  for (const [line, part] of lines) text.line(`${rows.destination(line)} = ${sums.get(part)};`);
}
