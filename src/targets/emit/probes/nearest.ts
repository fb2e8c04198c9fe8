// Writes a probe with the kernel `nearest`. The components of one sample share the search for it.

import type { Probe } from "../../../ir/instructions.ts";
import { samples } from "../spelling.ts";
import type { ProbeContext } from "./window.ts";

/** `operands` are the names of the position's coordinates, and then of a constant border's value. */
export function nearestSample({ text, program }: ProbeContext, probe: Probe, operands: readonly string[]): string {
  const { dimension, sample } = program.images[probe.image];
  text.use("probes/nearest");
  text.use("probes/nearest-lanes");
  const position = operands.slice(0, dimension);
  const voxel = text.once(`voxel ${probe.image} ${probe.border} ${position}`, () => {
    // Coordinates beyond the image's dimension are not looked at.
    const coordinates = [...position, position[0], position[0]].slice(0, 3);
    const search = [`&${samples(probe.image)}`, dimension, `DD_${probe.border.toUpperCase()}`, ...coordinates];
    return text.define("dd_voxel", `dd_find_voxel(${search.join(", ")})`, "voxel");
  });
  const where = [`&${samples(probe.image)}`, `DD_SAMPLE_${sample.toUpperCase()}`, `&${voxel}`, probe.component];
  const value = `dd_read_voxel(cx, ${where.join(", ")})`;
  if (probe.border !== "constant") return value;
  return `DD_SELECT(${voxel}.is_outside, ${operands[dimension]}, ${text.define("dd_real", value)})`;
}
