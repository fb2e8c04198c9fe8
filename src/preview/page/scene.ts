// A scene is an output that has been fetched and can be drawn. This file says how one is looked at.

import { EMPTY_RANGE, type Range, union } from "./colormap.ts";

/** How the page looks at a scene. The previous and the current result share it, so that they can be compared. */
export interface Viewpoint {
  zoom: number;
  /** Where the scene's centre is, from the canvas's centre, in CSS pixels. */
  panX: number;
  panY: number;
  yaw: number;
  pitch: number;
}

export function homeViewpoint(): Viewpoint {
  return { zoom: 1, panX: 0, panY: 0, yaw: -0.6, pitch: 0.5 };
}

/** What an output spans over all its slices and snapshots: the values that become colours, and its positions. */
export interface Extent {
  readonly values: Range;
  readonly axes: readonly Range[];
}

export const EMPTY_EXTENT: Extent = { values: EMPTY_RANGE, axes: [] };

export function widen(extent: Extent, other: Extent): Extent {
  const longer = extent.axes.length > other.axes.length ? extent.axes : other.axes;
  return {
    values: union(extent.values, other.values),
    axes: longer.map((_, axis) => union(extent.axes[axis] ?? EMPTY_RANGE, other.axes[axis] ?? EMPTY_RANGE)),
  };
}

export interface Look {
  readonly viewpoint: Viewpoint;
  readonly colormap: string;
  readonly extent: Extent;
  /** The viewpoint is being moved, so a quick picture is better than a complete one. */
  readonly isMoving?: boolean;
}

/** A canvas's size in CSS pixels. */
export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Scene {
  /** Such as "256 × 256" or "1500 points". */
  readonly summary: string;
  /** Whether a drag turns it, instead of moving it. */
  readonly turns: boolean;
  draw(context: CanvasRenderingContext2D, size: Size, look: Look): void;
  /** What lies at a place on the canvas. */
  describe(x: number, y: number, size: Size, look: Look): string | undefined;
  /** As a PNG file. */
  toPng(size: Size, look: Look): Promise<Blob>;
  /** Frees what it holds on the graphics card. */
  dispose?(): void;
}
