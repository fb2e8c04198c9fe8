// A grid, or a slice of one, as a picture.

import type { ArrayInfo, Slice } from "../protocol.ts";
import { colorTable, levelOf, rangeOf } from "./colormap.ts";
import { type Extent, formatValue, type Look, type Scene, type Size, scalarsOf, type Values } from "./scene.ts";

/** Red, green, blue and perhaps opacity; the value's length; or one component. */
export type Channel = "color" | "length" | number;

const NAN_COLOR = [255, 0, 255, 255];
const MARGIN = 0.94;

export class Raster implements Scene {
  readonly turns = false;
  readonly extent: Extent;
  readonly summary: string;
  readonly #values: Values;
  readonly #slice: Slice;
  /** Absent where the components are the colour. */
  readonly #scalars?: ArrayLike<number>;
  /** The sample that means full brightness: PNG files and int outputs count to 255. */
  readonly #white: number;
  readonly #picture = document.createElement("canvas");
  #paintedWith = "";

  constructor(array: ArrayInfo, slice: Slice, values: Values, channel: Channel) {
    this.#values = values;
    this.#slice = slice;
    this.#white = array.sample.startsWith("f") ? 1 : 255;
    if (channel !== "color") this.#scalars = scalarsOf(values, channel === "length" ? undefined : channel);
    this.#picture.width = array.sizes[slice.across];
    this.#picture.height = array.sizes[slice.down];
    this.extent = { values: this.#scalars ? rangeOf(this.#scalars) : [0, this.#white], axes: [] };
    this.summary = array.sizes.join(" × ");
  }

  draw(context: CanvasRenderingContext2D, size: Size, look: Look): void {
    this.#paint(look);
    const { left, top, scale } = this.#place(size, look);
    const box = [left, top, scale * this.#picture.width, scale * this.#picture.height] as const;
    context.fillStyle = chequers(context);
    context.fillRect(...box);
    // Single samples show as squares once they are large enough to be told apart.
    context.imageSmoothingEnabled = scale < 3;
    context.drawImage(this.#picture, ...box);
  }

  describe(x: number, y: number, size: Size, look: Look): string | undefined {
    const { left, top, scale } = this.#place(size, look);
    const [column, row] = [Math.floor((x - left) / scale), Math.floor((y - top) / scale)];
    if (column < 0 || row < 0 || column >= this.#picture.width || row >= this.#picture.height) return undefined;
    const { across, down, at } = this.#slice;
    const index = at.with(across, column).with(down, row);
    return `(${index.join(", ")}) = ${formatValue(this.#values, row * this.#picture.width + column)}`;
  }

  #place(size: Size, { camera }: Look): { left: number; top: number; scale: number } {
    const { width, height } = this.#picture;
    const scale = camera.zoom * MARGIN * Math.min(size.width / width, size.height / height);
    return {
      left: (size.width - scale * width) / 2 + camera.panX,
      top: (size.height - scale * height) / 2 + camera.panY,
      scale,
    };
  }

  #paint({ colormap, extent: { values: range } }: Look): void {
    const key = `${colormap} ${range}`;
    if (key === this.#paintedWith) return;
    this.#paintedWith = key;

    const image = new ImageData(this.#picture.width, this.#picture.height);
    const pixels = image.data;
    const table = colorTable(colormap);
    const { samples, components } = this.#values;
    for (let index = 0; index < pixels.length / 4; index++) {
      let sum = 0;
      if (this.#scalars) {
        sum = this.#scalars[index];
        const level = levelOf(sum, range);
        for (let part = 0; part < 4; part++) pixels[4 * index + part] = table[4 * level + part];
      } else {
        for (let part = 0; part < 3; part++) {
          sum += samples[components * index + part];
          pixels[4 * index + part] = levelOf(samples[components * index + part], range);
        }
        pixels[4 * index + 3] = components === 4 ? (255 * samples[4 * index + 3]) / this.#white : 255;
      }
      if (Number.isNaN(sum)) pixels.set(NAN_COLOR, 4 * index);
    }
    this.#picture.getContext("2d")?.putImageData(image, 0, 0);
  }
}

/** What shows through translucent pixels. */
function chequers(context: CanvasRenderingContext2D): CanvasPattern {
  const tile = new OffscreenCanvas(16, 16);
  const pen = tile.getContext("2d") as OffscreenCanvasRenderingContext2D;
  pen.fillStyle = "#24272d";
  pen.fillRect(0, 0, 8, 8);
  pen.fillRect(8, 8, 8, 8);
  return context.createPattern(tile, "repeat") as CanvasPattern;
}
