// What the name of an image stands for: a file or folder, and the other files that hold part of it.
// The runtime reads them (runtime/io). Here is only what a build must know to put them where a program runs.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { bytesAt } from "./bytes-at.ts";
import { dataFilesOf, numberedFiles } from "./data-files.ts";
import { omeFilesOf, xmlValues } from "./ome-files.ts";

/** As in `dti.nii#tensor=fsl`. runtime/io/paths.cpp has the same keys. */
const CHOICES = /#(tensor|frame|series|array|spacing)=.*/s;
const PAIR = /\.(hdr|img)(\.gz)?$/i;
const META_IMAGE = /\.mh[ad]$/i;
const OME_TIFF = /\.ome\.(tiff?|tf[28]|btf)$/i;
const VTK_PIECES = /\.pvti$/i;
const MOST_HEADER_BYTES = 1 << 22;
const ZARR_METADATA = [".zgroup", ".zarray", ".zattrs", "zarr.json"];
/** gzip, NIfTI-1 and -2, TIFF, .npy, .vti, MetaImage, and DICOM without its preamble. */
const RUNTIME_MAGICS = [
  ...["\x1f\x8b", "\x5c\x01\0\0", "\0\0\x01\x5c", "\x1c\x02\0\0", "\0\0\x02\x1c", "II*\0", "II+\0", "MM\0*", "MM\0+"],
  ...["\x93NUMPY", "<?xml", "<VTKFile", "ObjectType =", "NDims =", "\x02\0", "\x08\0"],
];
const DICOM_PREAMBLE_BYTES = 128;

/** The name without the choices at its end. */
export function pathOf(name: string): string {
  return name.replace(CHOICES, "");
}

/** Whether `describeImage` cannot tell what the image is, and only the runtime can. Its bytes are at `readable`. */
export function needsRuntimeReader(name: string, readable: string): boolean {
  const start = bytesAt(readable, 0, DICOM_PREAMBLE_BYTES + 4)?.toString("latin1");
  if (start === undefined) return existsSync(`${readable}/.`);
  if (CHOICES.test(name) || PAIR.test(name) || META_IMAGE.test(name)) return true;
  return RUNTIME_MAGICS.some((magic) => start.startsWith(magic)) || start.startsWith("DICM", DICOM_PREAMBLE_BYTES);
}

/** The files that may belong to this one, from its folder. Some may not exist. Its bytes are at `readable`. */
export function companionsOf(path: string, readable = path): string[] {
  const name = basename(path);
  if (name === ".zarray" || name === "zarr.json") return groupsAbove(dirname(path));
  if (META_IMAGE.test(name)) return metaImageFiles(readable);
  if (OME_TIFF.test(name)) return omeFilesOf(path, readable);
  if (VTK_PIECES.test(name)) return xmlValues(bytesAt(readable, 0, MOST_HEADER_BYTES)?.toString() ?? "", "Source");
  const half = PAIR.exec(name)?.[1];
  if (!half) return dataFilesOf(readable);
  const other = half.toLowerCase() === "hdr" ? ".img" : ".hdr";
  const partner = name.replace(PAIR, /^[A-Z]/.test(half) ? other.toUpperCase() : other);
  return [partner, `${partner}.gz`];
}

/** A level of an OME-Zarr image has its geometry in a group above it. */
function groupsAbove(folder: string): string[] {
  const names: string[] = [];
  for (let up = ".."; ; up = join(up, "..")) {
    const metadata = ZARR_METADATA.map((name) => join(up, name));
    names.push(...metadata);
    if (join(folder, up) === "/" || !metadata.some((name) => existsSync(join(folder, name)))) return names;
  }
}

/** `ElementDataFile` ends the header. It has a name, `LOCAL`, a numbered series, or `LIST` before a line for each. */
function metaImageFiles(path: string): string[] {
  const header = new TextDecoder().decode(bytesAt(path, 0, MOST_HEADER_BYTES));
  const [, value, rest] = /^[ \t]*ElementDataFile[ \t=:]+(.*?)[ \t]*$([\s\S]*)/m.exec(header) ?? [];
  if (!value || value.toUpperCase() === "LOCAL") return [];
  if (/^LIST(\s|$)/.test(value)) return rest.split("\n").flatMap((line) => line.trim() || []);
  const [, format, ...numbers] = /^(.*%\d*d\S*)\s+([-+]?\d+)\s+([-+]?\d+)\s+(\d+)/.exec(value) ?? [];
  const [first, last, step] = numbers.map(Number);
  return format ? numberedFiles(format, first, last, step) : [value];
}
