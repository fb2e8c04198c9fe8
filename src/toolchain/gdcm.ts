// Finds GDCM, the library that decodes DICOM files. Programs build without it, and then read no DICOM.

import { normalize } from "node:path";
import type { Cxx } from "./cxx.ts";
import type { Probe } from "./probe.ts";

const HEADER_FOLDERS = ["gdcm-3.2", "gdcm-3.1", "gdcm-3.0", "gdcm"];
const LIBRARIES = ["gdcmMSFF", "gdcmDSED", "gdcmCommon"];

export interface Gdcm {
  readonly includeFolder: string;
  readonly linkFlags: readonly string[];
}

export function findGdcm(probe: Probe, cxx: Cxx): Gdcm | undefined {
  const holds = (folder: string, name: string): boolean => probe.observer.stat(`${folder}/${name}`) !== undefined;
  const includeFolder = cxx.includeFolders
    .flatMap((folder) => HEADER_FOLDERS.map((name) => `${folder}/${name}`))
    .find((folder) => holds(folder, "gdcmPixmapReader.h"));
  const libraryFolder =
    includeFolder && cxx.libraryFolders.find((folder) => LIBRARIES.every((name) => holds(folder, `lib${name}.so`)));
  if (!includeFolder || !libraryFolder) return undefined;
  // The folder may be a conda environment's, which the loader does not search.
  const linkFlags = [`-Wl,-rpath,${normalize(libraryFolder)}`, ...LIBRARIES.map((name) => `-l${name}`)];
  return { includeFolder, linkFlags };
}
