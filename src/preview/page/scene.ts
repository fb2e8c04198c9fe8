// A scene is an output that has been fetched and can be drawn. This file says how one is looked at.

import type { Samples } from "./api.ts";
import { EMPTY_RANGE, type Range, union } from "./colormap.ts";
import { formatNumber } from "./dom.ts";

/** Shared by the previous and the current result, so that they can be compared. */
export interface Camera {
  zoom: number;
  /** Where the scene's centre is, from the canvas's centre, in CSS pixels. */
  panX: number;
  panY: number;
  yaw: number;
  pitch: number;
}

export function homeCamera(): Camera {
  return { zoom: 1, panX: 0, panY: 0, yaw: -0.6, pitch: 0.5 };
}

/** What a scene spans: the values that become colours, and its positions on each axis. */
export interface Extent {
  readonly values: Range;
  readonly axes: readonly Range[];
}

export const EMPTY_EXTENT: Extent = { values: EMPTY_RANGE, axes: [] };

export function widen(extent: Extent, other: Extent): Extent {
  return {
    values: union(extent.values, other.values),
    axes: other.axes.map((range, axis) => union(range, extent.axes[axis] ?? EMPTY_RANGE)),
  };
}

export interface Look {
  readonly camera: Camera;
  readonly colormap: string;
  readonly extent: Extent;
}

/** A canvas's size in CSS pixels. */
export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Scene {
  readonly extent: Extent;
  /** Such as "256 × 256" or "1500 points". */
  readonly summary: string;
  /** Whether a drag turns it, instead of moving it. */
  readonly turns: boolean;
  draw(context: CanvasRenderingContext2D, size: Size, look: Look): void;
  /** What lies at a place on the canvas. */
  describe(x: number, y: number, size: Size, look: Look): string | undefined;
}

/** So many values of so many components each. */
export interface Values {
  readonly samples: Samples;
  readonly components: number;
}

/** One number for each value: a component, or else its length. */
export function scalarsOf({ samples, components }: Values, component?: number): Samples {
  if (components === 1) return samples;
  return new Float64Array(samples.length / components).map((_, index) => {
    if (component !== undefined) return samples[index * components + component];
    let squares = 0;
    for (let at = index * components; at < (index + 1) * components; at++) squares += samples[at] ** 2;
    return Math.sqrt(squares);
  });
}

export function formatValue({ samples, components }: Values, index: number): string {
  const words = Array.from(samples.subarray(index * components, (index + 1) * components), (n) =>
    formatNumber(n, components > 2 ? 4 : 6),
  );
  return components === 1 ? words[0] : `[${words.join(", ")}]`;
}
