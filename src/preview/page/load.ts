// Decides what kind of scene an output is, which choices it offers and what it spans, and fetches it.

import type { ArrayInfo, Bounds, Frame, Output, Result, Slice } from "../protocol.ts";
import { EMPTY_RANGE, type Range } from "./colormap.ts";
import { Geometry } from "./geometry.ts";
import { type Channel, Raster, whiteOf } from "./raster.ts";
import { EMPTY_EXTENT, type Extent, type Scene, widen } from "./scene.ts";
import { Values } from "./values.ts";

export const COLOR_CHANNEL = "colour";
const BY_NUMBER = "strand number";

/** Which part of a result to show. */
export interface Selection {
  readonly output: string;
  readonly channel: string;
  /** In strands of the whole grid. */
  readonly slice?: Slice;
}

export function isRaster({ array, lines }: Output): boolean {
  return !lines && array.sizes.length >= 2;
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
  const others = frame.outputs.filter((other) => other !== output && !other.lines);
  return [...others.map(({ name }) => name), BY_NUMBER];
}

export function defaultColormap(output: Output): string {
  return isRaster(output) ? "grey" : "bright";
}

/** The nearest slice to the wanted one that a grid has. Without a wish, it goes through the middle. */
export function fitSlice(sizes: readonly number[], wanted?: Partial<Slice>): Slice {
  const { across = 0, down = 1, at = [] } = (wanted?.down ?? 1) < sizes.length ? (wanted ?? {}) : {};
  return { across, down, at: sizes.map((size, axis) => Math.min(at[axis] ?? Math.floor(size / 2), size - 1)) };
}

function outputNamed({ outputs }: Frame, name: string): Output | undefined {
  return outputs.find((output) => output.name === name);
}

function tintingOf(frame: Frame, { channel }: Selection): Output | undefined {
  return frame.outputs.find(({ name, lines }) => name === channel && !lines);
}

function rangeOf(bounds: Bounds): Range {
  return bounds[0] === null ? EMPTY_RANGE : bounds;
}

function scalarRange(array: ArrayInfo, channel: Channel): Range {
  if (channel === "color") return [0, whiteOf(array)];
  if (channel === "length" && array.components > 1) return rangeOf(array.lengths);
  return array.sample === "bool" ? [0, 1] : rangeOf(array.ranges[channel === "length" ? 0 : channel]);
}

/** Over all frames and slices, so that colours and scale hold still among them. */
export function extentOf({ frames }: Result, selection: Selection): Extent {
  return frames.map((frame) => frameExtent(frame, selection)).reduce(widen, EMPTY_EXTENT);
}

function frameExtent(frame: Frame, selection: Selection): Extent {
  const output = outputNamed(frame, selection.output);
  if (!output) return EMPTY_EXTENT;
  const { array, lines } = output;
  if (isRaster(output)) {
    return { values: scalarRange(array, rasterChannels(array).get(selection.channel) ?? "length"), axes: [] };
  }
  const strands = (lines ?? array).sizes.reduce((product, size) => product * size, 1);
  const tinting = tintingOf(frame, selection);
  const longest = lines ? (lines.ranges[1][1] ?? 0) : strands;
  const axes = array.ranges.slice(0, 3).map(rangeOf);
  return {
    values: tinting ? scalarRange(tinting.array, "length") : [0, Math.max(0, strands - 1)],
    axes: array.components === 1 ? [[0, Math.max(0, longest - 1)], ...axes] : axes,
  };
}

export async function loadScene(result: Result, frame: Frame, selection: Selection): Promise<Scene> {
  const output = outputNamed(frame, selection.output);
  if (!output) throw new Error(`it has no output ${selection.output}`);
  const { array, lines } = output;
  if (isRaster(output)) {
    if (array.sizes.includes(0)) throw new Error("the grid is empty");
    const { at, ...plane } = fitSlice(result.gridSizes, selection.slice);
    const slice = { ...plane, at: at.map((index) => Math.floor(index / result.stride)) };
    const channel = rasterChannels(array).get(selection.channel) ?? "length";
    return new Raster(await Values.fetch(array, slice), slice, channel, result);
  }
  const tinting = tintingOf(frame, selection);
  const [values, parts, tints] = await Promise.all(
    [array, lines, tinting?.array].map((each) => each && Values.fetch(each)),
  );
  return new Geometry(values as Values, parts?.numbers, tints && { name: selection.channel, values: tints });
}
