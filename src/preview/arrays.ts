// The arrays that the page may fetch. They lie in files that runners have filled, and are known outside by a number only.

import { closeSync, openSync, readSync, rmSync } from "node:fs";
import { product } from "../ir/program.ts";
import { type ArrayInfo, SAMPLE_BYTES, type Slice } from "./protocol.ts";

/** The most that is sent at once. Volumes can be any size, since they go out a slice at a time. */
const MAX_SENT_BYTES = 256 * 2 ** 20;

/** An array as a runner reports it. */
export interface WrittenArray extends Omit<ArrayInfo, "id"> {
  readonly offset: number;
}

interface Stored extends WrittenArray {
  readonly file: ResultFile;
}

/** The page asked for something that does not exist or cannot be sent. */
export class ArrayError extends Error {}

/** The file into which a runner writes the results of one job. */
export class ResultFile {
  readonly descriptor: number;
  readonly arrayIds: number[] = [];

  constructor(readonly path: string) {
    this.descriptor = openSync(path, "wx+", 0o600);
  }

  /** Once the runner has opened the file, it needs no name. So even a killed watcher leaves no results behind. */
  unlink(): void {
    rmSync(this.path, { force: true });
  }
}

export class ArrayStore {
  readonly #arrays = new Map<number, Stored>();
  #added = 0;

  add(file: ResultFile, array: WrittenArray): ArrayInfo {
    const { offset: _, ...info } = array;
    const id = ++this.#added;
    this.#arrays.set(id, { ...array, file });
    file.arrayIds.push(id);
    return { id, ...info };
  }

  drop(file: ResultFile): void {
    for (const id of file.arrayIds) this.#arrays.delete(id);
    file.unlink();
    closeSync(file.descriptor);
  }

  read(id: number): Buffer {
    const array = this.#find(id);
    return readValues(array, 0, allocate(array, product(array.sizes)));
  }

  readSlice(id: number, { across, down, at }: Slice): Buffer {
    const array = this.#find(id);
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
    const plane = allocate(array, width * height);
    if (down === 1) return readValues(array, first, plane);

    const bytes = valueBytes(array);
    const span = allocate(array, (width - 1) * strides[across] + 1);
    for (let y = 0; y < height; y++) {
      readValues(array, first + y * strides[down], span);
      for (let x = 0; x < width; x++) {
        const from = x * strides[across] * bytes;
        span.copy(plane, (y * width + x) * bytes, from, from + bytes);
      }
    }
    return plane;
  }

  #find(id: number): Stored {
    const array = this.#arrays.get(id);
    if (!array) throw new ArrayError("there is no such array");
    return array;
  }
}

function valueBytes({ components, sample }: Omit<ArrayInfo, "id">): number {
  return components * SAMPLE_BYTES[sample];
}

export function bytesOf(array: ArrayInfo): number {
  return valueBytes(array) * product(array.sizes);
}

function allocate(array: Stored, values: number): Buffer {
  const bytes = values * valueBytes(array);
  if (bytes > MAX_SENT_BYTES) throw new ArrayError(`the preview shows at most ${MAX_SENT_BYTES / 2 ** 20} MiB at once`);
  return Buffer.allocUnsafe(bytes);
}

function readValues(array: Stored, first: number, into: Buffer): Buffer {
  const read = readSync(array.file.descriptor, into, 0, into.length, array.offset + first * valueBytes(array));
  if (read < into.length) throw new ArrayError("the result's file is cut short");
  return into;
}
