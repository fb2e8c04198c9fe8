// A list of values as points, or dynamic sequences as lines. Vectors are positions; scalars make a graph.

import { Matrix4 } from "three";
import type { Look, Scene, Size } from "./scene.ts";
import type { Numbers, Values } from "./values.ts";
import { Drawing } from "./webgl.ts";

const PICK_DISTANCE = 12;
const BACKGROUND = "#0e1013";

export class Geometry implements Scene {
  readonly summary: string;
  readonly turns: boolean;
  /** Three coordinates a point, from `#origin`, since the graphics card has too few digits for far-off data. */
  readonly #positions: Float32Array;
  readonly #origin: readonly number[];
  readonly #strands: number;
  readonly #drawing: Drawing;

  /** `lines` has the first point and the number of points of each strand. `tints` has one value for each strand. */
  constructor(
    private readonly values: Values,
    private readonly lines: Numbers | undefined,
    private readonly tints: { readonly name: string; readonly values: Values } | undefined,
  ) {
    const { numbers, components, count, array } = values;
    this.turns = components > 2;
    this.#strands = lines ? lines.length / 2 : count;
    this.summary = lines ? `${this.#strands} lines, ${count} points` : `${count} points`;
    const middles = array.ranges.map(([low, high]) => (low === null ? 0 : (low + high) / 2));
    const origin = components === 1 ? [0, middles[0], 0] : [middles[0], middles[1], middles[2] ?? 0];
    this.#origin = origin;

    const positions = new Float32Array(3 * count);
    const shades = new Float32Array(count);
    const [points, segments] = [new Uint32Array(count), new Uint32Array(lines ? 2 * count : 0)];
    let [pointCount, segmentCount] = [0, 0];
    const isPlaced = (point: number): boolean =>
      Number.isFinite(positions[3 * point] + positions[3 * point + 1] + positions[3 * point + 2]);
    for (let strand = 0; strand < this.#strands; strand++) {
      const first = lines ? lines[2 * strand] : strand;
      const end = first + (lines ? lines[2 * strand + 1] : 1);
      shades.fill(tints ? tints.values.scalarAt(strand) : strand, first, end);
      for (let point = first; point < end; point++) {
        const at = components * point;
        positions[3 * point] = components === 1 ? point - (lines ? first : 0) : numbers[at] - origin[0];
        positions[3 * point + 1] = numbers[components === 1 ? at : at + 1] - origin[1];
        positions[3 * point + 2] = components > 2 ? numbers[at + 2] - origin[2] : 0;
      }
      for (let point = first; point < end; point++) {
        if (!isPlaced(point)) continue;
        const goesOn = point + 1 < end && isPlaced(point + 1);
        if (goesOn) {
          segments[segmentCount++] = point;
          segments[segmentCount++] = point + 1;
        } else if (point === first || !isPlaced(point - 1)) {
          // A line of one point, as most are at step 0, would not show.
          points[pointCount++] = point;
        }
      }
    }
    this.#positions = positions;
    this.#drawing = new Drawing(positions, shades, points.subarray(0, pointCount), segments.subarray(0, segmentCount));
  }

  draw(context: CanvasRenderingContext2D, size: Size, look: Look): void {
    const crowding = (0.6 * size.height * look.viewpoint.zoom) / Math.sqrt(this.#strands);
    const diameter = Math.max(1.5, Math.min(this.lines ? 5 : 10, crowding));
    const picture = this.#drawing.render(size, this.#toClip(size, look), look, diameter);
    context.drawImage(picture, 0, 0, size.width, size.height);
  }

  describe(x: number, y: number, size: Size, look: Look): string | undefined {
    const m = this.#toClip(size, look).elements;
    const positions = this.#positions;
    let [nearest, least] = [-1, PICK_DISTANCE ** 2];
    for (let at = 0; at < positions.length; at += 3) {
      const right = m[0] * positions[at] + m[4] * positions[at + 1] + m[8] * positions[at + 2] + m[12];
      const up = m[1] * positions[at] + m[5] * positions[at + 1] + m[9] * positions[at + 2] + m[13];
      const distance = (((1 + right) * size.width) / 2 - x) ** 2 + (((1 - up) * size.height) / 2 - y) ** 2;
      if (distance < least) [nearest, least] = [at / 3, distance];
    }
    if (nearest < 0) return undefined;

    const { lines, tints } = this;
    let strand = lines ? 0 : nearest;
    while (lines && nearest >= lines[2 * strand] + lines[2 * strand + 1]) strand++;
    const point = lines ? `, point ${nearest - lines[2 * strand]}` : "";
    const tint = tints ? ` · ${tints.name} = ${tints.values.format(strand)}` : "";
    return `strand ${strand}${point} = ${this.values.format(nearest)}${tint}`;
  }

  /** As it is seen, at twice the size. */
  toPng(size: Size, look: Look): Promise<Blob> {
    const { viewpoint } = look;
    const large = { width: 2 * size.width, height: 2 * size.height };
    const canvas = new OffscreenCanvas(large.width, large.height);
    const context = canvas.getContext("2d") as unknown as CanvasRenderingContext2D;
    context.fillStyle = BACKGROUND;
    context.fillRect(0, 0, large.width, large.height);
    this.draw(context, large, {
      ...look,
      viewpoint: { ...viewpoint, panX: 2 * viewpoint.panX, panY: 2 * viewpoint.panY },
    });
    return canvas.convertToBlob();
  }

  dispose(): void {
    this.#drawing.dispose();
  }

  /** From `#positions` to the canvas, which reaches from -1 to 1, with depth as z. In space, the data's z is up. */
  #toClip({ width, height }: Size, { viewpoint, extent }: Look): Matrix4 {
    const axes = [0, 1, 2]
      .map((axis) => extent.axes[axis] ?? [0, 0])
      .map(([low, high]) => (low <= high ? [low, high] : [0, 0]));
    const [x, y, z] = axes.map(([low, high], axis) => this.#origin[axis] - (low + high) / 2);
    const spans = axes.map(([low, high]) => high - low);
    const diameter = Math.hypot(...spans) || 1;
    const fitting = [width / (spans[0] || diameter), height / (spans[1] || diameter)].map((scale) => 0.88 * scale);
    const even = this.turns ? (1.1 * Math.min(width, height)) / diameter : Math.min(...fitting);
    const [across, up] = (this.values.components === 1 ? fitting : [even, even]).map((scale) => scale * viewpoint.zoom);
    const [yaw, pitch] = this.turns ? [viewpoint.yaw, viewpoint.pitch] : [0, Math.PI / 2];
    return new Matrix4()
      .makeTranslation((2 * viewpoint.panX) / width, (-2 * viewpoint.panY) / height, 0)
      .multiply(new Matrix4().makeScale((2 * across) / width, (2 * up) / height, -1.9 / diameter))
      .multiply(new Matrix4().makeRotationX(pitch - Math.PI / 2))
      .multiply(new Matrix4().makeRotationZ(yaw))
      .multiply(new Matrix4().makeTranslation(x, y, z));
  }
}
