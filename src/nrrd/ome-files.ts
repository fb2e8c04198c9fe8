// Which files hold the planes of an OME-TIFF image. Its XML names them, and is the description of its first page.

import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { bytesAt } from "./bytes-at.ts";

const IMAGE_DESCRIPTION = 270;
const MOST_ENTRIES = 100;
const MOST_DESCRIPTION_BYTES = 1 << 28;
const ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** None if it is all in one file, which may have been renamed. Its bytes are at `readable`. */
export function omeFilesOf(path: string, readable: string): string[] {
  const description = descriptionOf(readable);
  const [holder] = xmlValues(description, "MetadataFile");
  const names = xmlValues(holder ? descriptionOf(resolve(dirname(path), holder)) : description, "FileName");
  return holder ? [holder, ...names] : names.length > 1 ? names : [];
}

/** The distinct values of an attribute. */
export function xmlValues(xml: string, attribute: string): string[] {
  const found = xml.matchAll(new RegExp(`\\s${attribute}\\s*=\\s*(?:"([^"]*)"|'([^']*)')`, "g"));
  const decode = (entity: string, name: string): string =>
    name.startsWith("#") ? String.fromCodePoint(Number(`0${name.slice(1)}`)) : (ENTITIES[name] ?? entity);
  const values = Array.from(found, ([, double, single]) => double ?? single);
  return [...new Set(values)].map((value) => value.replace(/&(#\d{1,6}|#x[\da-fA-F]{1,5}|\w+);/g, decode));
}

/** That of a TIFF file, or the whole of a companion file. Empty for a file that the runtime will refuse. */
function descriptionOf(path: string): string {
  const start = bytesAt(path, 0, 16);
  if (!start) return "";
  try {
    const order = start.toString("latin1", 0, 2);
    if (order !== "II" && order !== "MM") return readFileSync(path, "utf8");
    const number = (bytes: Buffer, at: number, length: number): number => {
      const digits = [...bytes.subarray(at, at + length)];
      return (order === "II" ? digits.reverse() : digits).reduce((value, digit) => 256 * value + digit, 0);
    };
    // BigTIFF has wider offsets and counts.
    const [word, countBytes] = number(start, 2, 2) === 43 ? [8, 8] : [4, 2];
    const entryBytes = 4 + 2 * word;
    const entries = bytesAt(path, number(start, word, word) + countBytes, MOST_ENTRIES * entryBytes) ?? Buffer.of();
    for (let at = 0; at < entries.length; at += entryBytes) {
      if (number(entries, at, 2) !== IMAGE_DESCRIPTION) continue;
      const length = Math.min(number(entries, at + 4, word), MOST_DESCRIPTION_BYTES);
      return bytesAt(path, number(entries, at + 4 + word, word), length)?.toString() ?? "";
    }
    return "";
  } catch {
    return "";
  }
}
