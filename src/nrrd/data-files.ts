// Which files hold the samples of a detached NRRD header, read as Teem reads it.

import { type Header, HeaderError, LIST_OF_FILES, readHeader } from "./header.ts";

export interface DataFile {
  /** Relative to the header's folder, unless absolute. */
  readonly name: string;
  /** From a `SKIPLIST`. It replaces the header's `byte skip`. */
  readonly byteSkip?: number;
}

const MOST_DATA_FILES = 1_000_000;
/** In a `printf` format: `%%`, or `%d` with an optional width. */
const CONVERSION = /%%|%(\d*)d/g;

/** The names in a detached header. None for any other file, or for a header that Teem refuses. */
export function dataFilesOf(path: string): string[] {
  try {
    return dataFilesIn(readHeader(path)).map(({ name }) => name);
  } catch {
    return [];
  }
}

export function dataFilesIn({ format, fields, listedFiles }: Header): DataFile[] {
  const value = format === "nrrd" ? fields.get("datafile") : undefined;
  if (!value) return [];
  if ([...value.matchAll(CONVERSION)].some(([conversion]) => conversion !== "%%")) return series(value);
  if (!LIST_OF_FILES.test(value)) return [{ name: value }];
  return value.startsWith("SKIP") ? listedFiles.map(skipAndName) : listedFiles.map((name) => ({ name }));
}

/** `FORMAT FIRST LAST STEP`, which may be followed by the dimension of each file. */
function series(value: string): DataFile[] {
  const [, format, ...numbers] = /^([^ \t]+)\s+([-+]?\d+)\s+([-+]?\d+)\s+([-+]?\d+)/.exec(value) ?? [];
  const [first, last, step] = numbers.map(Number);
  const names = numberedFiles(format, first, last, step);
  if (names.length === 0) throw new HeaderError(`its "data file" is not a series of 1 to ${MOST_DATA_FILES} files`);
  return names.map((name) => ({ name }));
}

/** The names that a `printf` format gives for a range of numbers. None if there would be too many. */
export function numberedFiles(format: string, first: number, last: number, step: number): string[] {
  const count = Math.floor((last - first) / step) + 1;
  if (!(count > 0 && count <= MOST_DATA_FILES)) return [];
  const nameOf = (number: number): string =>
    format.replace(CONVERSION, (_, width?: string) => (width === undefined ? "%" : padded(number, width)));
  return Array.from({ length: count }, (_, at) => nameOf(first + at * step));
}

/** As `%WIDTHd` prints it. Zeros go after the sign. */
function padded(number: number, width: string): string {
  const LONGEST_NAME = 4096;
  const length = Math.min(Number(width), LONGEST_NAME);
  if (!width.startsWith("0")) return String(number).padStart(length);
  return number < 0 ? `-${String(-number).padStart(length - 1, "0")}` : String(number).padStart(length, "0");
}

function skipAndName(line: string): DataFile {
  const [, skip, name] = /^([-+]?\d+)[^ ]* (.+)$/.exec(line) ?? [];
  if (!name) throw new HeaderError(`"${line.slice(0, 40)}" in its SKIPLIST is not a number of bytes and a name`);
  return { name, byteSkip: Number(skip) };
}
