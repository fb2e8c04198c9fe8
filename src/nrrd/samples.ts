// Reads the samples of a NRRD file, attached or detached, in the encodings raw, gzip, text and hex.

import { constants } from "node:buffer";
import { createReadStream, statSync } from "node:fs";
import { endianness } from "node:os";
import { dirname, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { dataFilesIn, sizesOf, storedType } from "./describe.ts";
import { type Header, HeaderError } from "./header.ts";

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

export async function readSamples(path: string, header: Header): Promise<Samples> {
  const { fields } = header;
  const type = storedType(header);
  const width = ARRAYS[type].BYTES_PER_ELEMENT;
  const count = sizesOf(header).reduce((product, size) => product * size);
  if (count * width > constants.MAX_LENGTH) throw new HeaderError("it is too large to compare");
  const detached = dataFilesIn(header).map((name) => resolve(dirname(path), name));
  const parts: Buffer[] = [];
  for (const file of detached.length > 0 ? detached : [path]) {
    const bytes = await readFrom(file, detached.length > 0 ? 0 : header.length);
    parts.push(skipLines(bytes, Number(fields.get("lineskip") ?? 0)));
  }

  const encoding = fields.get("encoding")?.toLowerCase() ?? "";
  const skip = Number(fields.get("byteskip") ?? 0);
  if (["ascii", "text", "txt"].includes(encoding)) {
    const words = parts.flatMap((part) => part.toString("latin1", skip).match(/[^\s,]+/g) ?? []);
    if (words.length < count) throw new HeaderError("it is cut short");
    const samples = new ARRAYS[type](count);
    const parse = type === "i64" || type === "u64" ? BigInt : parseReal;
    for (let at = 0; at < count; at++) samples[at] = parse(words[at]);
    return samples;
  }

  const bytes = Buffer.alloc(count * width);
  const share = bytes.length / parts.length;
  for (const [at, part] of parts.entries()) {
    const decoded = decode(part, encoding);
    const start = skip < 0 ? decoded.length - share : skip;
    if (start < 0 || start + share > decoded.length) throw new HeaderError("it is cut short");
    bytes.set(decoded.subarray(start, start + share), at * share);
  }
  if (width > 1 && (fields.get("endian")?.toLowerCase() === "big") !== (endianness() === "BE")) {
    bytes[width === 2 ? "swap16" : width === 4 ? "swap32" : "swap64"]();
  }
  return new ARRAYS[type](bytes.buffer);
}

/** `readFile` stops at 2 GiB. */
async function readFrom(file: string, start: number): Promise<Buffer> {
  const bytes = Buffer.alloc(statSync(file).size - start);
  let filled = 0;
  for await (const chunk of createReadStream(file, { start })) filled += (chunk as Buffer).copy(bytes, filled);
  return bytes.subarray(0, filled);
}

function skipLines(bytes: Buffer, lines: number): Buffer {
  let start = 0;
  for (let line = 0; line < lines && start < bytes.length; line++)
    start = bytes.indexOf("\n", start) + 1 || bytes.length;
  return bytes.subarray(start);
}

function decode(bytes: Buffer, encoding: string): Buffer {
  if (encoding === "raw") return bytes;
  if (encoding === "gz" || encoding === "gzip") return gunzipSync(bytes);
  if (encoding === "hex") return Buffer.from(bytes.toString("latin1").replace(/\s/g, ""), "hex");
  throw new HeaderError(`its encoding is "${encoding}"; save it as raw, gzip, text or hex`);
}

function parseReal(word: string): number {
  const value = Number(word.replace(/inf(inity)?$/i, "Infinity"));
  if (Number.isNaN(value) && !/nan/i.test(word)) throw new HeaderError(`"${word.slice(0, 40)}" is not a number`);
  return value;
}
