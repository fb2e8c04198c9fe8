// A list of values as points, or dynamic sequences as lines. Vectors are positions; scalars make a graph.

import { colorTable, levelOf, rangeOf } from "./colormap.ts";
import { type Extent, formatValue, type Look, type Scene, type Size, type Values } from "./scene.ts";

/** Beyond so many, points are plain squares in their own order, which is far quicker to draw. */
const MAX_ROUND_POINTS = 20_000;
const PICK_DISTANCE = 12;

/** `[first, count]` of a line's points. */
export type Line = readonly [number, number];

export class Geometry implements Scene {
  readonly extent: Extent;
  readonly summary: string;
  readonly turns: boolean;
  readonly #values: Values;
  readonly #lines?: readonly Line[];
  /** One number for each strand. */
  readonly #tints: ArrayLike<number>;
  readonly #count: number;
  /** Three coordinates a point. */
  readonly #positions: Float64Array;

  constructor(values: Values, lines: readonly Line[] | undefined, tints: ArrayLike<number> | undefined) {
    const { samples, components } = values;
    this.#values = values;
    this.#lines = lines;
    this.#count = samples.length / components;
    this.#tints = tints ?? new Float64Array(lines?.length ?? this.#count).map((_, strand) => strand);
    this.#positions = new Float64Array(3 * this.#count);
    for (const [first, count] of lines ?? [[0, this.#count]]) {
      for (let point = first; point < first + count; point++) {
        const value = samples.subarray(point * components, point * components + Math.min(components, 3));
        this.#positions.set(components === 1 ? [point - first, value[0]] : value, 3 * point);
      }
    }
    this.turns = components > 2;
    this.extent = { values: rangeOf(this.#tints), axes: [0, 1, 2].map((axis) => rangeOf(this.#positions, axis, 3)) };
    this.summary = lines ? `${lines.length} lines, ${this.#count} points` : `${this.#count} points`;
  }

  draw(context: CanvasRenderingContext2D, size: Size, look: Look): void {
    const projected = this.#project(size, look);
    const table = colorTable(look.colormap);
    const colorOf = (strand: number, brightness: number): string => {
      const level = 4 * (levelOf(this.#tints[strand], look.extent.values) || 0);
      return `rgb(${[0, 1, 2].map((part) => Math.round(brightness * table[level + part]))})`;
    };

    if (this.#lines) {
      context.lineWidth = Math.max(0.5, Math.min(1.25, size.height / 400));
      context.lineJoin = "round";
      for (const [strand, [first, count]] of this.#lines.entries()) {
        context.strokeStyle = colorOf(strand, 1);
        context.beginPath();
        for (let at = 3 * first; at < 3 * (first + count); at += 3) context.lineTo(projected[at], projected[at + 1]);
        context.stroke();
      }
      return;
    }

    const round = this.#count <= MAX_ROUND_POINTS;
    const order = new Uint32Array(this.#count).map((_, point) => point);
    if (round && this.turns) order.sort((a, b) => projected[3 * a + 2] - projected[3 * b + 2]);
    const radius = Math.max(0.6, Math.min(5, (0.3 * size.height * look.camera.zoom) / Math.sqrt(this.#count)));
    for (const point of order) {
      const [x, y, nearness] = projected.subarray(3 * point, 3 * point + 3);
      context.fillStyle = colorOf(point, this.turns ? Math.min(1, 0.8 + 0.6 * nearness) : 1);
      context.beginPath();
      if (round) context.arc(x, y, radius, 0, 2 * Math.PI);
      else context.rect(x - radius, y - radius, 2 * radius, 2 * radius);
      context.fill();
    }
  }

  describe(x: number, y: number, size: Size, look: Look): string | undefined {
    const projected = this.#project(size, look);
    let [nearest, least] = [-1, PICK_DISTANCE];
    for (let point = 0; point < this.#count; point++) {
      const distance = Math.hypot(projected[3 * point] - x, projected[3 * point + 1] - y);
      if (distance < least) [nearest, least] = [point, distance];
    }
    if (nearest < 0) return undefined;
    const value = formatValue(this.#values, nearest);
    if (!this.#lines) return `strand ${nearest} = ${value}`;
    const strand = this.#lines.findIndex(([first, count]) => nearest >= first && nearest < first + count);
    return `strand ${strand}, point ${nearest - this.#lines[strand][0]} = ${value}`;
  }

  /** For each point, its place on the canvas and its nearness from -1 to 1. In space, z is up. */
  #project(size: Size, { camera, extent }: Look): Float64Array {
    const centre = extent.axes.map(([low, high]) => (low + high) / 2);
    const spans = extent.axes.map(([low, high]) => high - low);
    const diameter = Math.hypot(...spans) || 1;
    const fitting = [size.width / (spans[0] || 1), size.height / (spans[1] || 1)].map((scale) => 0.88 * scale);
    const even = this.turns ? (1.1 * Math.min(size.width, size.height)) / diameter : Math.min(...fitting);
    const [scaleX, scaleY] = this.#values.components === 1 ? fitting : [even, even];
    const [yaw, pitch] = this.turns ? [camera.yaw, camera.pitch] : [0, Math.PI / 2];
    const [cosYaw, sinYaw, cosPitch, sinPitch] = [Math.cos(yaw), Math.sin(yaw), Math.cos(pitch), Math.sin(pitch)];

    const projected = new Float64Array(this.#positions.length);
    for (let at = 0; at < projected.length; at += 3) {
      const x = this.#positions[at] - centre[0];
      const y = this.#positions[at + 1] - centre[1];
      const z = this.#positions[at + 2] - centre[2];
      const away = x * sinYaw + y * cosYaw;
      projected[at] = size.width / 2 + camera.panX + camera.zoom * scaleX * (x * cosYaw - y * sinYaw);
      projected[at + 1] = size.height / 2 + camera.panY - camera.zoom * scaleY * (away * sinPitch + z * cosPitch);
      projected[at + 2] = (2 * (z * sinPitch - away * cosPitch)) / diameter;
    }
    return projected;
  }
}
