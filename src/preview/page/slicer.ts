// The bar that chooses a plane of a volume.

import type { Slice } from "../protocol.ts";
import { byId, element, offer } from "./dom.ts";
import { fitSlice } from "./load.ts";

const axisName = (axis: number): string => "xyz"[axis] ?? `axis ${axis}`;
const planeName = (across: number, down: number): string => `${axisName(across)} – ${axisName(down)}`;

let builtFor = "";

/** Shows the bar if a grid of these sizes has more than one plane. */
export function showSlicer(sizes: readonly number[], wanted: Slice | undefined, choose: (slice: Slice) => void): void {
  const axes = sizes.map((_, axis) => axis);
  byId("slicer").hidden = axes.length < 3;
  if (axes.length < 3) return;

  const slice = fitSlice(sizes, wanted);
  const planes = axes.flatMap((down) => axes.slice(0, down).map((across) => ({ across, down })));
  const select = byId<HTMLSelectElement>("plane");
  const names = planes.map(({ across, down }) => planeName(across, down));
  offer(select, names, planeName(slice.across, slice.down));
  select.onchange = () => choose({ ...slice, ...planes[select.selectedIndex] });

  // Sliders are kept while they fit, since replacing one would end its drag.
  const fixed = axes.filter((axis) => axis !== slice.across && axis !== slice.down);
  const holder = byId("slices");
  if (builtFor !== fixed.join()) {
    builtFor = fixed.join();
    const row = (axis: number) =>
      element("label", {}, axisName(axis), element("input", { type: "range", min: "0" }), element("output"));
    holder.replaceChildren(...fixed.map(row));
  }
  for (const [index, slider] of holder.querySelectorAll("input").entries()) {
    const axis = fixed[index];
    slider.max = String(sizes[axis] - 1);
    slider.value = String(slice.at[axis]);
    slider.oninput = () => choose({ ...slice, at: slice.at.with(axis, slider.valueAsNumber) });
    (slider.nextElementSibling as HTMLElement).textContent = `${slider.value} of ${slider.max}`;
  }
}
