// What a header says of its array: the type and sizes of the samples.

import { type Header, HeaderError } from "./header.ts";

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

export const SPATIAL_KINDS = new Set(["domain", "space", "time", "none", "???"]);
const MOST_AXES = 16;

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

/** How many components each value of a program's output has. They lie along the first axis. */
export function leadingComponents(header: Header): number {
  const sizes = sizesOf(header);
  const [kind = "none"] = header.fields.get("kinds")?.toLowerCase().split(/\s+/) ?? [];
  return sizes.length > 1 && !SPATIAL_KINDS.has(kind) ? sizes[0] : 1;
}

function required({ fields }: Header, name: string): string {
  const value = fields.get(name);
  if (!value) throw new HeaderError(`its header has no "${name}"`);
  return value;
}
