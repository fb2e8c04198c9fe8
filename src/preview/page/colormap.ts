// Colour maps, as tables of 256 colours.

/** Evenly spaced colours, to interpolate between. */
const STOPS: Readonly<Record<string, readonly number[]>> = {
  grey: [0x000000, 0xffffff],
  viridis: [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725],
  magma: [0x000004, 0x1c1044, 0x4f127b, 0x812581, 0xb5367a, 0xe55064, 0xfb8761, 0xfec287, 0xfcfdbf],
  // Light from end to end, for thin lines on the dark page.
  bright: [0x4cc9f0, 0x9d8df1, 0xf76c9c, 0xffb347, 0xfff275],
  "blue to red": [0x3b4cc0, 0x8db0fe, 0xdddddd, 0xf49a7b, 0xb40426],
};

export const COLORMAPS = Object.keys(STOPS);

export type Range = readonly [low: number, high: number];

/** Four bytes a colour, as in `ImageData`. */
export function colorTable(name: string): Uint8ClampedArray<ArrayBuffer> {
  const stops = STOPS[name];
  const table = new Uint8ClampedArray(256 * 4).fill(255);
  for (let level = 0; level < 256; level++) {
    const position = (level / 255) * (stops.length - 1);
    const below = Math.min(Math.floor(position), stops.length - 2);
    for (let channel = 0; channel < 3; channel++) {
      const [from, to] = [stops[below], stops[below + 1]].map((color) => (color >> (16 - 8 * channel)) & 255);
      table[4 * level + channel] = from + (to - from) * (position - below);
    }
  }
  return table;
}

export const EMPTY_RANGE: Range = [Infinity, -Infinity];

export function union(a: Range, b: Range): Range {
  return [Math.min(a[0], b[0]), Math.max(a[1], b[1])];
}
