// The arrays that the page may fetch. Each is a file in the preview's own folder, known outside by a number only.

import { type FileHandle, open, readFile, writeFile } from "node:fs/promises";
import { decode } from "fast-png";
import { componentsOf, type DataType, product } from "../ir/program.ts";
import { sizesOf, storedType } from "../nrrd/describe.ts";
import { readHeader } from "../nrrd/header.ts";
import { type ArrayInfo, SAMPLE_BYTES, type Sample, type Slice } from "./protocol.ts";

/** The most that is sent at once. Volumes can be any size, since they go out a slice at a time. */
const MAX_SENT_BYTES = 256 * 2 ** 20;

interface Stored extends ArrayInfo {
  readonly path: string;
  readonly offset: number;
}

/** The page asked for something that does not exist or cannot be sent. */
export class ArrayError extends Error {}

export class ArrayStore {
  readonly #arrays = new Map<string, Stored>();
  #added = 0;

  /** Takes over a NRRD or PNG file that a Diderot program wrote, from values of the given type. */
  async add(path: string, type: DataType): Promise<ArrayInfo> {
    const { offset, ...layout } = await (path.endsWith(".png") ? unpackPng : nrrdLayout)(path, type);
    const info = { id: String(++this.#added), ...layout };
    this.#arrays.set(info.id, { ...info, path, offset });
    return info;
  }

  /** Forgets the arrays whose files lie in a folder. */
  forget(folder: string): void {
    for (const [id, { path }] of this.#arrays) {
      if (path.startsWith(`${folder}/`)) this.#arrays.delete(id);
    }
  }

  async read(id: string, slice?: Slice): Promise<Buffer> {
    const array = this.#arrays.get(id);
    if (!array) throw new ArrayError("there is no such array");
    const file = await open(array.path);
    try {
      return await (slice ? readSlice(file, array, slice) : readValues(file, array, 0, product(array.sizes)));
    } finally {
      await file.close();
    }
  }
}

type Layout = Omit<Stored, "id" | "path">;

function nrrdLayout(path: string, type: DataType): Layout {
  const components = componentsOf(type);
  const header = readHeader(path);
  const sample = storedType(header);
  if (!Object.hasOwn(SAMPLE_BYTES, sample) || header.fields.get("encoding") !== "raw") {
    throw new Error("an output is not the raw NRRD file that programs write");
  }
  const sizes = sizesOf(header).slice(components > 1 ? 1 : 0);
  return { sample: sample as Sample, components, sizes, offset: header.length };
}

/**
 * Replaces the file by its bare samples, with reals back in 0…1 so that they compare with those of a NRRD file.
 * A browser's own decoder would change the colours of translucent pixels.
 */
async function unpackPng(path: string, type: DataType): Promise<Layout> {
  const { width, height, channels, data } = decode(await readFile(path));
  const real = type.scalar === "real";
  await writeFile(path, real ? new Float32Array(data).map((byte) => byte / 255) : data);
  return { sample: real ? "f32" : "u8", components: channels, sizes: [width, height], offset: 0 };
}

function valueBytes(array: Stored): number {
  return array.components * SAMPLE_BYTES[array.sample];
}

function allocate(array: Stored, values: number): Buffer {
  const bytes = values * valueBytes(array);
  if (bytes > MAX_SENT_BYTES) throw new ArrayError(`the preview shows at most ${MAX_SENT_BYTES / 2 ** 20} MiB at once`);
  return Buffer.alloc(bytes);
}

async function readValues(file: FileHandle, array: Stored, first: number, count: number): Promise<Buffer> {
  const buffer = allocate(array, count);
  await file.read(buffer, 0, buffer.length, array.offset + first * valueBytes(array));
  return buffer;
}

async function readSlice(file: FileHandle, array: Stored, { across, down, at }: Slice): Promise<Buffer> {
  const { sizes } = array;
  const below = (index: number, limit: number): boolean => Number.isInteger(index) && index >= 0 && index < limit;
  const fits = below(down, sizes.length) && below(across, down) && sizes.every((size, axis) => below(at[axis], size));
  if (!fits) throw new ArrayError("there is no such slice");

  const strides = sizes.map((_, axis) => product(sizes.slice(0, axis)));
  const first = strides.reduce(
    (sum, stride, axis) => sum + (axis === across || axis === down ? 0 : stride * at[axis]),
    0,
  );
  const [width, height] = [sizes[across], sizes[down]];
  if (down === 1) return readValues(file, array, first, width * height);

  const bytes = valueBytes(array);
  const plane = allocate(array, width * height);
  for (let y = 0; y < height; y++) {
    const span = await readValues(file, array, first + y * strides[down], (width - 1) * strides[across] + 1);
    for (let x = 0; x < width; x++) {
      const from = x * strides[across] * bytes;
      span.copy(plane, (y * width + x) * bytes, from, from + bytes);
    }
  }
  return plane;
}
