// How the rows of a window are read: by one strand on a CPU, by a strand in each lane, or by a thread of a GPU.
// The rest of the probe code is the same for all three. `runtime/include/probes/` has the C side of each.

import type { Mode } from "../text.ts";
import { isWide, sumWideRows } from "./wide.ts";
import type { LineRequest, Rows, Window, WindowReader } from "./window.ts";

function directRows({ context: { text }, loadWidth, image }: Window): Rows {
  return {
    load: (y, z, first) =>
      text.define("dd_quad", `DD_LOAD_ROW(cx, w, form, ${loadWidth}, ${image.sample}, ${y}, ${z}, ${first})`, "q"),
    factor: (weight) => weight,
    destination: (line) => line,
  };
}

const scalarReader: WindowReader = {
  mostInlinedQuads: 256,
  packsWeights: true,
  openArguments: () => [],
  writeLines: ({ window, sum }) => sum(directRows(window)),
};

/** In lanes, a window of no more quads than this is unrolled, so that its lines stay in registers. */
const MOST_UNROLLED = 8;
const ROUNDS = 4;

/** Lanes step from row to row, since they have too many addresses to keep. */
function steppedRows({ context: { text }, loadWidth, image }: Window): Rows {
  let at: readonly number[] | undefined;
  return {
    load: (y, z, first) => {
      text.line(at ? `DD_MOVE_ROW(rows, w, ${y - at[0]}, ${z - at[1]});` : "dd_rows rows = DD_FIRST_ROW(w, k);");
      at = [y, z];
      return text.define("dd_quad", `DD_LOAD_ROW(rows, ${loadWidth}, ${image.sample}, ${first})`, "q");
    },
    factor: (weight) => text.once(`spread ${weight}`, () => text.define("dd_quad", `dd_spread(${weight}, k)`, "s")),
    destination: (line) => `${line}[k]`,
  };
}

const laneReader: WindowReader = {
  mostInlinedQuads: 100,
  packsWeights: false,
  openArguments: ({ context }) => [context.mask],
  writeLines: (request) => {
    if (isWide(request)) {
      sumWideRows(request);
      return;
    }
    const { window, lines, sum } = request;
    const { text } = window.context;
    const isUnrolled = lines.size * window.taps.length ** (window.image.dimension - 1) <= MOST_UNROLLED;
    text.block(`DD_EACH_ROUND(k, ${isUnrolled ? ROUNDS : 1})`, () => sum(steppedRows(window)));
    text.line([...lines.keys()].map((line) => `dd_transpose(${line});`).join(" "));
  },
};

/** On a GPU, a window that leaves the image is not copied, but summed by a small loop that maps each tap. */
function sumMapped({ window, lines }: LineRequest): void {
  const { text } = window.context;
  const list = (axis: number, order: number): string =>
    text.once(`list ${axis} ${order}`, () => {
      const name = text.fresh("taps");
      text.line(`const dd_real ${name}[] = {${window.weights(axis, order).join(", ") || window.real(1)}};`);
      return name;
    });
  for (const [line, { y, z, first }] of lines) {
    text.line(`${line} = dd_mapped_line(w, form, ${list(1, y)}, ${list(2, z)}, ${first});`);
  }
}

const gpuReader: WindowReader = {
  mostInlinedQuads: 600,
  packsWeights: false,
  openArguments: ({ probe }) => [String(probe.image)],
  writeLines: (request) => {
    const { window, sum } = request;
    const { text } = window.context;
    if (window.isInside) {
      sum(directRows(window));
      return;
    }
    text.block("if (w.direct)", () => sum(directRows(window)));
    text.block("else", () => sumMapped(request));
  },
};

export const READERS: Readonly<Record<Mode, WindowReader>> = { cpu: scalarReader, lanes: laneReader, gpu: gpuReader };
