// What a build needs to know of an array: how it looks as an image, and which other files hold its samples.

import type { ImageDescription, ImageLookup } from "../compiler/api.ts";
import { causeOf } from "../system/cause.ts";
import { type Header, HeaderError, readHeader } from "./header.ts";

const SPELLINGS = {
  i8: "signed char,int8,int8_t",
  u8: "uchar,unsigned char,uint8,uint8_t",
  i16: "short,short int,signed short,signed short int,int16,int16_t",
  u16: "ushort,unsigned short,unsigned short int,uint16,uint16_t",
  i32: "int,signed int,int32,int32_t",
  u32: "uint,unsigned int,uint32,uint32_t",
  i64: "longlong,long long,long long int,signed long long,signed long long int,int64,int64_t",
  u64: "ulonglong,unsigned long long,unsigned long long int,uint64,uint64_t",
  f32: "float",
  f64: "double",
};

export type StoredType = keyof typeof SPELLINGS;

const SPATIAL_KINDS = new Set(["domain", "space", "time", "none", "???"]);
const MOST_AXES = 16;
const MOST_DATA_FILES = 1_000_000;

export function storedType(header: Header): StoredType {
  const name = required(header, "type").toLowerCase();
  const type = (Object.keys(SPELLINGS) as StoredType[]).find((key) => SPELLINGS[key].split(",").includes(name));
  if (!type) throw new HeaderError(`its samples have the type "${name.slice(0, 40)}", which is not a number's`);
  return type;
}

export function sizesOf(header: Header): number[] {
  const sizes = required(header, "sizes").split(/\s+/).map(Number);
  if (!sizes.every((size) => Number.isSafeInteger(size) && size > 0))
    throw new HeaderError("its sizes are not all above 0");
  if (sizes.length !== Number(required(header, "dimension")) || sizes.length > MOST_AXES) {
    throw new HeaderError("its sizes do not fit its dimension");
  }
  return sizes;
}

export function describeHeader(header: Header): ImageDescription {
  const [type, sizes] = [storedType(header), sizesOf(header)];
  const kinds = header.fields.get("kinds")?.split(/\s+/) ?? sizes.map(() => "none");
  if (kinds.length !== sizes.length) throw new HeaderError("its kinds do not fit its dimension");
  const componentAxis = kinds.findLastIndex((kind) => !SPATIAL_KINDS.has(kind.toLowerCase()));
  if (componentAxis > 0) {
    const kind = kinds[componentAxis].slice(0, 40);
    throw new HeaderError(`its axis ${componentAxis} has the kind "${kind}", but only axis 0 may hold components`);
  }
  const dimension = sizes.length - (componentAxis + 1);
  const space = spaceDimension(header);
  if (space !== undefined && space !== dimension) {
    throw new HeaderError(`its space has ${space} dimensions, but it has ${dimension} spatial axes`);
  }
  return {
    dimension,
    components: componentAxis === 0 ? sizes[0] : 1,
    matrix: /^[23]D-?matrix$/i.test(kinds[0]),
    sample: type === "i8" || type === "u8" || type === "i16" || type === "u16" ? type : "real",
  };
}

export const describeImage: ImageLookup = (path) => {
  try {
    return describeHeader(readHeader(path));
  } catch (error) {
    return { problem: causeOf(error) };
  }
};

/** The names in a detached header, relative to its folder unless absolute. None for any other file. */
export function dataFilesOf(path: string): string[] {
  try {
    return dataFilesIn(readHeader(path));
  } catch {
    return [];
  }
}

export function dataFilesIn({ format, fields, listedFiles }: Header): string[] {
  const value = format === "nrrd" ? fields.get("datafile") : undefined;
  if (!value) return [];
  if (/^LIST(\s|$)/.test(value)) return [...listedFiles];
  const series = /^([^%\s]*)%(0?)(\d{0,2})d(\S*) +(-?\d+) +(-?\d+) +(-?\d+)(?: +\d+)?$/.exec(value);
  if (!series) return [value];
  const [, before, zero, width, after] = series;
  const [first, last, step] = series.slice(5).map(Number);
  const count = Math.floor((last - first) / step) + 1;
  if (!(count > 0 && count <= MOST_DATA_FILES)) return [];
  return Array.from(
    { length: count },
    (_, at) => before + String(first + at * step).padStart(Number(width), zero || " ") + after,
  );
}

function spaceDimension({ fields }: Header): number | undefined {
  const name = fields.get("space");
  if (name) return /time$|^(RAS|LAS|LPS)T$/i.test(name) ? 4 : /^right[- ](up|down)$/i.test(name) ? 2 : 3;
  return fields.has("spacedimension") ? Number(fields.get("spacedimension")) : undefined;
}

function required({ fields }: Header, name: string): string {
  const value = fields.get(name);
  if (!value) throw new HeaderError(`its header has no "${name}"`);
  return value;
}
