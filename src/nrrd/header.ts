// Reads the header of an array in any format that Teem reads: NRRD, PNG, PNM, VTK or plain text.
// All are given as the fields of a NRRD header. No samples are read.

import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";

/** Its message says what is wrong with the file. */
export class HeaderError extends Error {}

export interface Header {
  readonly format: "nrrd" | "png" | "pnm" | "vtk" | "text";
  /** By name, in lower case and without spaces, as in `datafile`. */
  readonly fields: ReadonlyMap<string, string>;
  /** The lines after `data file: LIST` or `SKIPLIST`. */
  readonly listedFiles: readonly string[];
  /** Of a NRRD: the offset of what follows the header. */
  readonly length: number;
}

/** The values of `data file` after which the rest of the header names files. */
export const LIST_OF_FILES = /^(SKIP)?LIST\s*(\d|$)/;

const MOST_HEADER_BYTES = 16 << 20;
const PNG_SIGNATURE_BYTES = 8;

export function readHeader(path: string): Header {
  // Opening a pipe must not wait for a writer.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    if (!fstatSync(descriptor).isFile()) throw new HeaderError("it is not a file");
    for (const size of [1 << 16, MOST_HEADER_BYTES]) {
      const bytes = Buffer.allocUnsafe(size);
      const count = readSync(descriptor, bytes, 0, size, 0);
      const header = parseHeader(bytes.subarray(0, count), count < size);
      if (header) return header;
    }
    throw new HeaderError(`its header is longer than ${MOST_HEADER_BYTES >> 20} MiB`);
  } finally {
    closeSync(descriptor);
  }
}

/** Gives nothing if `bytes` are not the whole file and the header goes on past them. */
export function parseHeader(bytes: Buffer, isWhole: boolean): Header | undefined {
  const raw = bytes.toString("latin1");
  const text = raw.replace(/^\xef\xbb\xbf/, "");
  if (text === "") throw new HeaderError("it is empty");
  if (text.startsWith("NRRD")) return nrrd(raw, isWhole);
  const [format, , read] = FORMATS.find(([, start]) => start.test(text)) ?? [];
  const fields = read?.(text);
  if (format && fields) return { format, fields, listedFiles: [], length: 0 };
  if (!isWhole) return undefined;
  throw new HeaderError(format === "text" ? "it is not in a known format" : "its header is incomplete");
}

const FORMATS: readonly [Header["format"], RegExp, (text: string) => Fields | undefined][] = [
  ["png", /^\x89PNG/, png],
  ["pnm", /^P[2356]\s/, pnm],
  ["vtk", /^# vtk DataFile/, vtk],
  ["text", /^/, table],
];

type Fields = Map<string, string>;

/** The name and value in a header's line. Nothing for a comment or a `key:=value` line. */
function field(line: string): [string, string] | undefined {
  const match = /^([^#:][^:]*):(?: |$)/.exec(line);
  if (!match) return undefined;
  const [name, value] = [match[1].toLowerCase().replaceAll(" ", ""), line.slice(match[0].length)];
  // Teem takes spaces at the end of the line for part of a file's name.
  return [name, name === "datafile" ? value.replace(/^[ \t]+/, "") : value.trim()];
}

function nrrd(text: string, isWhole: boolean): Header | undefined {
  const blank = /\n\r?\n|\r\r/.exec(text);
  if (!blank && !isWhole) return undefined;
  const length = blank ? blank.index + blank[0].length : text.length;
  const [magic, ...lines] = new TextDecoder()
    .decode(Buffer.from(text.slice(0, length), "latin1"))
    .split(/\r\n|\r|\n/)
    .filter((line) => line !== "");
  if (!/^NRRD(000[1-6]|00\.01)$/.test(magic)) throw new HeaderError("it is not a NRRD file of versions 1 to 6");
  const fields: Fields = new Map();
  for (const [at, line] of lines.entries()) {
    const entry = field(line);
    if (!entry && line.trim() !== "" && !line.startsWith("#") && !line.includes(":="))
      throw new HeaderError(`line ${at + 2} of its header is not a field`);
    if (!entry) continue;
    fields.set(...entry);
    if (entry[0] === "datafile" && LIST_OF_FILES.test(entry[1]))
      return { format: "nrrd", fields, listedFiles: lines.slice(at + 1), length };
  }
  return { format: "nrrd", fields, listedFiles: [], length };
}

function array(type: string, sizes: readonly (number | string)[], extra: readonly string[] = []): Fields {
  const fields: Fields = new Map(extra.map(field).filter((entry) => entry !== undefined));
  return fields.set("type", type).set("dimension", String(sizes.length)).set("sizes", sizes.join(" "));
}

function png(text: string): Fields | undefined {
  const bytes = Buffer.from(text, "latin1");
  const chunks: { type: string; data: string }[] = [];
  for (let at = PNG_SIGNATURE_BYTES; chunks.at(-1)?.type !== "IDAT"; at += 12 + bytes.readUInt32BE(at)) {
    if (at + 8 > bytes.length) return undefined;
    chunks.push({ type: text.slice(at + 4, at + 8), data: text.slice(at + 8, at + 8 + bytes.readUInt32BE(at)) });
  }
  if (chunks[0].type !== "IHDR" || chunks[0].data.length !== 13) throw new HeaderError("it is a damaged PNG file");
  const [width, height, depth, colours] = [bytes.readUInt32BE(16), bytes.readUInt32BE(20), bytes[24], bytes[25]];
  const channels = ([1, 0, 3, 3, 2, 0, 4][colours] ?? 0) + (chunks.some(({ type }) => type === "tRNS") ? 1 : 0);
  // Teem keeps the fields that PNG lacks, such as the kinds, as text.
  const kept = chunks
    .filter(({ type, data }) => type === "tEXt" && data.startsWith("NRRD\0"))
    .map(({ data }) => data.slice(5));
  return picture(depth === 16 ? "ushort" : "uchar", channels, [width, height], kept);
}

function picture(type: string, channels: number, sizes: readonly (number | string)[], kept: readonly string[]): Fields {
  if (channels === 1) return array(type, sizes, kept);
  return array(type, [channels, ...sizes], ["kinds: list none none", ...kept]);
}

function pnm(text: string): Fields | undefined {
  const [, width, height] = /^P\d\s+(\d+)\s+(\d+)\s+\d+\s/.exec(text.replace(/#.*/g, "")) ?? [];
  const kept = [...text.matchAll(/^# NRRD>(.*)/gm)].map((match) => match[1]);
  return width ? picture("uchar", "36".includes(text[1]) ? 3 : 1, [width, height], kept) : undefined;
}

function vtk(text: string): Fields | undefined {
  const sizes = /^DIMENSIONS +(\d+) +(\d+) +(\d+)/im.exec(text)?.slice(1);
  const [, attribute, rest] =
    /^(SCALARS|VECTORS|NORMALS|TENSORS|COLOR_SCALARS|FIELD +\S+ +\d+\s) *\S+ +(\w.*)\r?\n/im.exec(
      text.replace(/^.*\r?\n.*/, ""),
    ) ?? [];
  if (!sizes || !attribute) return undefined;
  const [first, second, third = ""] = rest.trim().split(/\s+/);
  const layouts: Record<string, [type: string, components: string, kind: string]> = {
    S: [first, second ?? "1", "list"],
    V: [first, "3", "3-vector"],
    N: [first, "3", "3-normal"],
    T: [first, "9", "3D-matrix"],
    C: ["uchar", first, "list"],
    F: [third, first, "list"],
  };
  const [type, components, kind] = layouts[attribute[0].toUpperCase()];
  const name = type
    .toLowerCase()
    .replace("_", " ")
    .replace(/^char$/, "signed char")
    .replace(/^vtktype/, "")
    .replace(/\blong$/, "long long");
  if (components === "1") return array(name, sizes, ["kinds: space space space"]);
  return array(name, [components, ...sizes], [`kinds: ${kind} space space space`]);
}

const NUMBER_AT_START = /^[\s,;"]*[-+]?(\.?\d|nan\b|inf)/i;

/** Only the first row of numbers is read, so the number of rows is given as 2: enough for an axis. */
function table(text: string): Fields | undefined {
  if (text.includes("\0")) throw new HeaderError("it is not in a known format");
  const lines = text.split(/\r\n|\r|\n/);
  const cellsOf = (line: string): string[] => line.split(/;.*\d/.test(line) ? /[\s;]+/ : /[\s,;]+/).filter(Boolean);
  const first = lines.findIndex(
    (line) => NUMBER_AT_START.test(line) && cellsOf(line.split(" # ")[0]).every((cell) => NUMBER_AT_START.test(cell)),
  );
  if (first < 0) return undefined;
  const words = cellsOf(lines[first].split(" # ")[0]);
  const kept = lines
    .slice(0, first)
    .filter((line) => line.startsWith("#"))
    .map((line) => line.replace(/^#+ */, ""));
  return array("float", kept.includes("dimension: 1") ? [2] : [words.length, 2], kept);
}
