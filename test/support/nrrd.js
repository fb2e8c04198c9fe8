// Small NRRD files for tests: raw ones that programs wrote, and ones in text for them to read.

import { readFileSync } from "node:fs";

const ARRAYS = {
  float: Float32Array,
  double: Float64Array,
  int: Int32Array,
  "long long int": BigInt64Array,
  "unsigned char": Uint8Array,
};

export function readNrrd(path) {
  const bytes = readFileSync(path);
  const end = bytes.indexOf("\n\n");
  const lines = bytes.subarray(0, end).toString().split("\n");
  const fields = Object.fromEntries(lines.filter((line) => line.includes(": ")).map((line) => line.split(": ")));
  const samples = new ARRAYS[fields.type](Uint8Array.from(bytes.subarray(end + 2)).buffer);
  return { sizes: fields.sizes, kinds: fields.kinds, values: [...samples] };
}

/** A one-dimensional image. */
export function lineOf(values, type = "float", fields = "") {
  return `NRRD0005\ntype: ${type}\ndimension: 1\nsizes: ${values.length}\n${fields}encoding: ascii\n\n${values.join(" ")}\n`;
}
