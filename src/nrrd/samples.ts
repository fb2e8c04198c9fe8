// Reads the samples of a NRRD file, attached or detached, in the encodings raw, gzip, bzip2, text and hex.

import { constants } from "node:buffer";
import { createReadStream, statSync } from "node:fs";
import { endianness } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { type DataFile, dataFilesIn } from "./data-files.ts";
import { sizesOf, storedType } from "./describe.ts";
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

const [LF, CR] = Buffer.from("\n\r");

export type Samples = InstanceType<(typeof ARRAYS)[keyof typeof ARRAYS]>;

export async function readSamples(path: string, header: Header): Promise<Samples> {
  const { fields } = header;
  const type = storedType(header);
  const width = ARRAYS[type].BYTES_PER_ELEMENT;
  const count = sizesOf(header).reduce((product, size) => product * size);
  if (count * width > constants.MAX_LENGTH) throw new HeaderError("it is too large to compare");
  const detached = dataFilesIn(header);
  const files: DataFile[] = detached.length > 0 ? detached : [{ name: basename(path) }];
  const share = count / files.length;
  if (!Number.isInteger(share)) throw new HeaderError(`its samples do not divide among its ${files.length} data files`);

  const encoding = fields.get("encoding")?.toLowerCase() ?? "";
  const isText = ["ascii", "text", "txt"].includes(encoding);
  const samples = new ARRAYS[type](count);
  const bytes = Buffer.from(samples.buffer);
  for (const [at, { name, byteSkip: listed }] of files.entries()) {
    // Teem ignores a SKIPLIST's numbers where the files are compressed.
    const byteSkip = (/^[gb]z/.test(encoding) ? undefined : listed) ?? Number(fields.get("byteskip") ?? 0);
    const whole = await readFrom(resolve(dirname(path), name), detached.length > 0 ? 0 : header.length);
    const data = skipLines(whole, Number(fields.get("lineskip") ?? 0));
    if (isText) parseText(skipBytes(data, byteSkip).toString("latin1"), samples.subarray(at * share, (at + 1) * share));
    else bytes.set(await decode(data, encoding, byteSkip, share * width), at * share * width);
  }
  if (!isText && width > 1 && (fields.get("endian")?.toLowerCase() === "big") !== (endianness() === "BE")) {
    bytes[width === 2 ? "swap16" : width === 4 ? "swap32" : "swap64"]();
  }
  return samples;
}

/** `readFile` stops at 2 GiB. */
async function readFrom(file: string, start: number): Promise<Buffer> {
  const bytes = Buffer.alloc(statSync(file).size - start);
  let filled = 0;
  for await (const chunk of createReadStream(file, { start })) filled += (chunk as Buffer).copy(bytes, filled);
  return bytes.subarray(0, filled);
}

/** A line ends with LF, CRLF or CR. */
function skipLines(bytes: Buffer, lines: number): Buffer {
  let at = 0;
  for (let skipped = 0; skipped < lines && at < bytes.length; at++) {
    if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) skipped++;
  }
  return bytes.subarray(at);
}

function skipBytes(text: Buffer, skip: number): Buffer {
  if (!(skip >= 0)) throw new HeaderError("its byte skip counts from the end, which text cannot");
  return text.subarray(skip);
}

/** Gives `length` bytes. A skip counts bytes of the file for hex, and bytes after unpacking for a compressed file. */
async function decode(data: Buffer, encoding: string, skip: number, length: number): Promise<Buffer> {
  const isHex = encoding === "hex";
  const bytes = isHex
    ? Buffer.from(skipBytes(data, skip).toString("latin1").replace(/\s/g, ""), "hex")
    : await unpack(data, encoding);
  // With -1 the samples end with the file, and with -N they end N - 1 bytes before it. Teem ignores both for bzip2.
  const fromEnd = encoding.startsWith("bz") ? 0 : bytes.length - length + skip + 1;
  const start = isHex ? 0 : skip < 0 ? fromEnd : skip;
  if (!(start >= 0 && start + length <= bytes.length)) throw new HeaderError("it is cut short");
  return bytes.subarray(start, start + length);
}

async function unpack(data: Buffer, encoding: string): Promise<Buffer> {
  if (encoding === "raw") return data;
  if (encoding === "gz" || encoding === "gzip") return gunzipSync(data);
  if (encoding === "bz2" || encoding === "bzip2") return (await import("seek-bzip")).default.decode(data);
  throw new HeaderError(`its encoding is "${encoding}"; save it as raw, gzip, bzip2, text or hex`);
}

function parseText(text: string, samples: Samples): void {
  const words = text.match(/[^\s,]+/g) ?? [];
  if (words.length < samples.length) throw new HeaderError("it is cut short");
  const parse = samples instanceof BigInt64Array || samples instanceof BigUint64Array ? BigInt : parseReal;
  for (let at = 0; at < samples.length; at++) samples[at] = parse(words[at]);
}

function parseReal(word: string): number {
  const value = Number(word.replace(/inf(inity)?$/i, "Infinity"));
  if (Number.isNaN(value) && !/nan/i.test(word)) throw new HeaderError(`"${word.slice(0, 40)}" is not a number`);
  return value;
}
