// The arrays in a file of any format, as the runtime's readers give them. `runtime/unpack/` is the other end.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer, text } from "node:stream/consumers";

const ARRAYS = {
  i8: Int8Array,
  u8: Uint8Array,
  i16: Int16Array,
  u16: Uint16Array,
  i32: Int32Array,
  u32: Uint32Array,
  i64: BigInt64Array,
  u64: BigUint64Array,
  f32: Float32Array,
  f64: Float64Array,
};

export type Samples = InstanceType<(typeof ARRAYS)[keyof typeof ARRAYS]>;

export interface Part {
  /** Such as "the points". Empty where the file is one array. */
  readonly name: string;
  readonly type: keyof typeof ARRAYS;
  /** The fastest axis comes first. It holds the components, if a value has several. */
  readonly sizes: readonly number[];
  readonly components: number;
  /** Whether some of its reals stand for integers, as in a table. */
  readonly isMixed: boolean;
  /** "RAS", "LAS", "LPS", or empty. */
  readonly space: string;
  /** In world space: the first sample's position, then the step along each axis of a grid. */
  readonly places: readonly (readonly number[])[];
  readonly samples: Samples;
}

/** The program `unpack`, and the environment in which it finds its libraries. */
export interface Unpacker {
  readonly executable: string;
  readonly env?: NodeJS.ProcessEnv;
}

/** Throws with the reader's message if the file cannot be read. */
export async function partsOf(path: string, { executable, env }: Unpacker): Promise<Part[]> {
  const child = spawn(executable, [path], { env, stdio: ["ignore", "pipe", "pipe"] });
  const [bytes, message, [status, signal]] = await Promise.all([
    buffer(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  if (status !== 0) throw new Error(message.trim() || `its reader ended with ${signal ?? `status ${status}`}`);
  const parts: Part[] = [];
  for (let at = 0; at < bytes.length; ) {
    const start = bytes.indexOf("\n", at) + 1;
    const header: Omit<Part, "samples"> = JSON.parse(bytes.toString("utf8", at, start));
    const samples = new ARRAYS[header.type](header.sizes.reduce((count, size) => count * size, 1));
    at = start + bytes.copy(new Uint8Array(samples.buffer), 0, start, start + samples.byteLength);
    parts.push({ ...header, samples });
  }
  return parts;
}
