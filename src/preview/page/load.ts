// Decides what kind of scene an output is, which choices it offers, and fetches it.

import type { ArrayInfo, Frame, Output, Slice } from "../protocol.ts";
import { fetchSamples } from "./api.ts";
import { Geometry, type Line } from "./geometry.ts";
import { type Channel, Raster } from "./raster.ts";
import { type Scene, scalarsOf, type Values } from "./scene.ts";

export const COLOR_CHANNEL = "colour";
const BY_NUMBER = "strand number";

export function isRaster({ array, lengths }: Output): boolean {
  return !lengths && array.sizes.length >= 2;
}

function rasterChannels({ components }: ArrayInfo): Map<string, Channel> {
  const channels = new Map<string, Channel>();
  if (components === 3 || components === 4) channels.set(COLOR_CHANNEL, "color");
  channels.set("length", "length");
  for (let index = 0; components > 1 && index < components; index++) channels.set(`component ${index}`, index);
  return channels;
}

/** What can give an output its colours, the likeliest first. Points and lines take theirs from another output. */
export function channelsOf(frame: Frame, output: Output): string[] {
  if (isRaster(output)) return [...rasterChannels(output.array).keys()];
  const others = frame.outputs.filter((other) => other !== output && !other.lengths);
  return [...others.map(({ name }) => name), BY_NUMBER];
}

export function defaultColormap(output: Output): string {
  return isRaster(output) ? "grey" : "bright";
}

/** The nearest slice to the wanted one that the array has. Without a wish, it goes through the middle. */
export function fitSlice({ sizes }: ArrayInfo, wanted?: Partial<Slice>): Slice {
  const { across = 0, down = 1, at = [] } = (wanted?.down ?? 1) < sizes.length ? (wanted ?? {}) : {};
  return { across, down, at: sizes.map((size, axis) => Math.min(at[axis] ?? Math.floor(size / 2), size - 1)) };
}

async function fetchValues(array: ArrayInfo, slice?: Slice): Promise<Values> {
  return { samples: await fetchSamples(array, slice), components: array.components };
}

async function fetchLines(lengths: ArrayInfo): Promise<Line[]> {
  const pairs = await fetchSamples(lengths);
  return Array.from({ length: pairs.length / 2 }, (_, strand) => [pairs[2 * strand], pairs[2 * strand + 1]]);
}

export async function loadScene(
  frame: Frame,
  output: Output,
  channel: string,
  wanted?: Partial<Slice>,
): Promise<Scene> {
  const { array, lengths } = output;
  if (isRaster(output)) {
    const slice = fitSlice(array, wanted);
    return new Raster(array, slice, await fetchValues(array, slice), rasterChannels(array).get(channel) ?? "length");
  }
  const tinting = frame.outputs.find((other) => other.name === channel && !other.lengths);
  const [values, lines, tints] = await Promise.all([
    fetchValues(array),
    lengths && fetchLines(lengths),
    tinting && fetchValues(tinting.array).then(scalarsOf),
  ]);
  return new Geometry(values, lines, tints);
}
