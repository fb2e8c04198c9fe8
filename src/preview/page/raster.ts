// A grid, or a slice of one, as a picture.

import { encode } from "fast-png";
import type { ArrayInfo, Result, Slice } from "../protocol.ts";
import { colorTable } from "./colormap.ts";
import type { Look, Scene, Size } from "./scene.ts";
import type { Values } from "./values.ts";

/** Red, green, blue and perhaps opacity; the value's length; or one component. */
export type Channel = "color" | "length" | number;

/** Opaque magenta, as the bytes of `ImageData` read as one number. */
const NAN_COLOR = 0xffff00ff;
const MARGIN = 0.94;
/** A browser's canvas has a limited size. Of a larger grid, only the part in sight is painted, and no finer than this. */
const MAX_PAINTED_SIDE = 2048;
/** A grid that would be a thinner line than this on the screen is stretched. */
const MIN_SHOWN_SIDE = 24;

/** The samples along one axis that are painted: `count` of them, from `first` on, `step` apart. */
interface Span {
  readonly first: number;
  readonly step: number;
  readonly count: number;
}

/** Where along one axis of the canvas the grid begins, and the CSS pixels that one strand takes. */
interface Placement {
  readonly start: number;
  readonly scale: number;
}

/** The sample that means full brightness. */
export function whiteOf({ sample }: ArrayInfo): number {
  return sample.startsWith("i") ? 255 : 1;
}

export class Raster implements Scene {
  readonly turns = false;
  readonly summary: string;
  /** Across and down: the samples that were fetched, and the strands of the whole grid. */
  readonly #sizes: readonly number[];
  readonly #gridSizes: readonly number[];
  readonly #stride: number;
  #painted?: { readonly key: string; readonly image: ImageData };

  /** `slice` counts in the array's samples. */
  constructor(
    private readonly values: Values,
    private readonly slice: Slice,
    private readonly channel: Channel,
    { gridSizes, stride }: Result,
  ) {
    this.#sizes = [slice.across, slice.down].map((axis) => values.array.sizes[axis]);
    this.#gridSizes = [slice.across, slice.down].map((axis) => gridSizes[axis]);
    this.#stride = stride;
    this.summary = gridSizes.join(" × ");
  }

  draw(context: CanvasRenderingContext2D, size: Size, look: Look): void {
    const places = this.#place(size, look);
    const spans = [size.width, size.height].map((room, axis) => this.#spanInSight(axis, places[axis], room));
    if (spans.some(({ count }) => count <= 0)) return;
    const key = JSON.stringify([look.colormap, look.extent.values, spans]);
    if (this.#painted?.key !== key) {
      this.#painted = { key, image: new ImageData(this.#paint(spans, look), spans[0].count) };
    }

    const [x, y] = places;
    context.save();
    context.beginPath();
    context.rect(x.start, y.start, x.scale * this.#gridSizes[0], y.scale * this.#gridSizes[1]);
    context.clip();
    if (this.channel === "color" && this.values.components === 4) {
      context.fillStyle = chequers;
      context.fill();
    }
    const [left, top] = places.map(({ start, scale }, axis) => start + scale * this.#stride * spans[axis].first);
    const [width, height] = spans.map(({ count, step }, axis) => places[axis].scale * this.#stride * step * count);
    // Single samples show as squares once they are large enough to be told apart.
    context.imageSmoothingEnabled = Math.max(x.scale, y.scale) < 3;
    context.drawImage(onCanvas(this.#painted.image), left, top, width, height);
    context.restore();
  }

  describe(x: number, y: number, size: Size, look: Look): string | undefined {
    const strand = this.#place(size, look).map(({ start, scale }, axis) => Math.floor(([x, y][axis] - start) / scale));
    if (strand.some((index, axis) => index < 0 || index >= this.#gridSizes[axis])) return undefined;
    const [column, row] = strand.map((index) => Math.floor(index / this.#stride));
    const { across, down, at } = this.slice;
    const index = at.with(across, column).with(down, row);
    return `(${index.map((each) => each * this.#stride).join(", ")}) = ${this.values.format(row * this.#sizes[0] + column)}`;
  }

  /** One pixel for each sample. A canvas would limit the size, and change the colours of translucent pixels. */
  async toPng(_size: Size, look: Look): Promise<Blob> {
    const [width, height] = this.#sizes;
    const whole = this.#sizes.map((count) => ({ first: 0, step: 1, count }));
    return new Blob([new Uint8Array(encode({ width, height, data: this.#paint(whole, look) }))], { type: "image/png" });
  }

  #place(size: Size, { viewpoint: { zoom, panX, panY } }: Look): Placement[] {
    const rooms = [size.width, size.height];
    const spacings = [this.slice.across, this.slice.down].map((axis) => this.values.array.spacings[axis]);
    const even = zoom * MARGIN * Math.min(...rooms.map((room, axis) => room / this.#gridSizes[axis] / spacings[axis]));
    return this.#gridSizes.map((strands, axis) => {
      const scale = Math.max(even * spacings[axis], Math.min(MIN_SHOWN_SIDE, rooms[axis] / 8) / strands);
      return { start: (rooms[axis] - scale * strands) / 2 + [panX, panY][axis], scale };
    });
  }

  #spanInSight(axis: number, { start, scale }: Placement, room: number): Span {
    const size = this.#sizes[axis];
    if (size <= MAX_PAINTED_SIDE) return { first: 0, step: 1, count: size };
    const first = Math.max(0, Math.floor(-start / scale / this.#stride));
    const end = Math.min(size, Math.ceil((room - start) / scale / this.#stride));
    const step = Math.max(1, Math.ceil((end - first) / MAX_PAINTED_SIDE));
    return { first, step, count: Math.ceil((end - first) / step) };
  }

  #paint([across, down]: readonly Span[], { colormap, extent }: Look): Uint8ClampedArray<ArrayBuffer> {
    const bytes = new Uint8ClampedArray(4 * across.count * down.count);
    const pixels = new Uint32Array(bytes.buffer);
    const table = new Uint32Array(colorTable(colormap).buffer);
    const { values, channel } = this;
    const { numbers, components } = values;
    const component = typeof channel === "number" ? channel : undefined;
    const [low, high] = extent.values;
    const [gain, bias] = low === high ? [0, 128] : [255 / (high - low), 0];
    const opacityGain = 255 / whiteOf(values.array);

    for (let row = 0, pixel = 0; row < down.count; row++) {
      let index = (down.first + row * down.step) * this.#sizes[0] + across.first;
      for (const end = pixel + across.count; pixel < end; pixel++, index += across.step) {
        if (channel === "color") {
          const at = components * index;
          bytes[4 * pixel] = (numbers[at] - low) * gain + bias;
          bytes[4 * pixel + 1] = (numbers[at + 1] - low) * gain + bias;
          bytes[4 * pixel + 2] = (numbers[at + 2] - low) * gain + bias;
          bytes[4 * pixel + 3] = components === 4 ? numbers[at + 3] * opacityGain : 255;
          if (Number.isNaN(numbers[at] + numbers[at + 1] + numbers[at + 2])) pixels[pixel] = NAN_COLOR;
        } else {
          const scalar = values.scalarAt(index, component);
          const level = Number.isFinite(scalar) ? Math.round((scalar - low) * gain + bias) : scalar;
          pixels[pixel] = Number.isNaN(scalar) ? NAN_COLOR : table[Math.max(0, Math.min(255, level))];
        }
      }
    }
    return bytes;
  }
}

/** Making a canvas takes longer than painting a small picture, so all pictures share one. */
const shared = new OffscreenCanvas(1, 1).getContext("2d") as OffscreenCanvasRenderingContext2D;

function onCanvas(image: ImageData): OffscreenCanvas {
  const [{ canvas }, { width, height }] = [shared, image];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  shared.putImageData(image, 0, 0);
  return canvas;
}

/** What shows through translucent pixels. */
const chequers = (() => {
  const tile = new OffscreenCanvas(16, 16).getContext("2d") as OffscreenCanvasRenderingContext2D;
  tile.fillStyle = "#24272d";
  tile.fillRect(0, 0, 8, 8);
  tile.fillRect(8, 8, 8, 8);
  return tile.createPattern(tile.canvas, "repeat") as CanvasPattern;
})();
