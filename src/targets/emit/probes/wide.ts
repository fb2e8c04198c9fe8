// In lanes, a large window of tensors is summed for one strand at a time, with whole vectors along its rows. So an idle
// lane costs nothing there. The sums are the same, in the same order, as those of the rounds in `readers.ts`.

import { type LineRequest, QUAD } from "./window.ts";

/** A row must fill the widest vector. */
const LEAST_ROW_SCALARS = 16;
/** With fewer rows, passing the sums through memory costs more than it saves. */
const LEAST_ROWS = 16;

export function isWide({ window: { taps, components, image }, lines }: LineRequest): boolean {
  const scalars = taps.length * components;
  const wanted = QUAD * new Set([...lines.values()].map(({ first }) => first)).size;
  const isLarge = scalars >= LEAST_ROW_SCALARS && taps.length ** (image.dimension - 1) >= LEAST_ROWS;
  return image.sample === "real" && isLarge && 4 * wanted >= 3 * scalars;
}

export function sumWideRows({ window, lines, sum }: LineRequest): void {
  const { text, mask } = window.context;
  const scalars = window.taps.length * window.components;
  const sumsFor = ({ y, z }: { readonly y: number; readonly z: number }): string => `sums${y}_${z}`;
  const derivatives = new Map([...lines.values()].map((part) => [sumsFor(part), { ...part, first: 0 }]));
  text.use("probes/wide-lanes");
  for (const sums of derivatives.keys()) text.line(`dd_row_sums<${scalars}> ${sums}(${mask});`);
  text.block(`DD_FOR_LANES(lane, ${mask}) DD_EACH_SPAN(first, ${scalars})`, () => {
    let at: readonly number[] | undefined;
    const load = (y: number, z: number): string => {
      text.line(
        at ? `DD_MOVE_SPAN(span, w, ${y - at[0]}, ${z - at[1]});` : "const char *span = DD_FIRST_SPAN(w, lane, first);",
      );
      at = [y, z];
      return text.define("dd_quad", "DD_LOAD_SPAN(span)", "q");
    };
    const factor = (weight: string): string =>
      text.once(`each ${weight}`, () => text.define("dd_quad", `dd_each_real(${weight}[lane])`, "s"));
    sum({ load, factor, destination: (sums) => `*${sums}.span(lane, first)` }, derivatives);
  });
  for (const [line, part] of lines) text.line(`${sumsFor(part)}.read(${line}, ${part.first});`);
}
