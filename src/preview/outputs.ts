// Where a program's output variables land on disk, and how those files become the frames of a result.

import { constants, copyFile, readdir } from "node:fs/promises";
import { extname, join, resolve } from "node:path";
import type { DataType, NamedState } from "../ir/program.ts";
import type { ArrayStore } from "./arrays.ts";
import type { CommandLine } from "./controls.ts";
import type { Frame, Output } from "./protocol.ts";
import type { Subject } from "./subject.ts";

/** A film with more snapshots shows every second, or third, and so on. */
const MAX_FRAMES = 1000;

const OFFSET_AND_LENGTH: DataType = { scalar: "int", shape: [], lengths: [2], dynamic: false };

// In a result's folder, the files of the output variable number 2 are `2.nrrd` or `2.png`, or `2-len.nrrd` and
// `2-data.nrrd` for a dynamic sequence. Snapshots have the step before the extension, as in `2-0010.nrrd`.

/** With several outputs, an option's flag ends in the name of the one that it means. */
function flagFor(flag: string, variable: NamedState, subject: Subject): string {
  return subject.signature.outputs.length === 1 ? flag : `${flag}-${variable.name}`;
}

/** Arguments that send all that a program writes into a folder, whatever came before them. */
export function redirectInto(folder: string, subject: Subject): string[] {
  const files = subject.signature.outputs.flatMap((variable, number) => {
    const prefix = join(folder, String(number));
    const final = [flagFor("--output", variable, subject), variable.type.dynamic ? prefix : `${prefix}.nrrd`];
    return subject.snapshots ? [...final, flagFor("--snapshot-prefix", variable, subject), prefix] : final;
  });
  return [...files, "-print", "-", ...(subject.logs ? ["--log-file", join(folder, "trace.json")] : [])];
}

export interface BuiltFile {
  readonly path: string;
  /** Its name in a result's folder. */
  readonly name: string;
}

/** The outputs of the build's own run that are output variables in a format that the preview reads. */
export function builtFiles(subject: Subject, commandLine: CommandLine): BuiltFile[] {
  const files = subject.signature.outputs.flatMap((variable, number) => {
    const given = commandLine.given(flagFor("--output", variable, subject))?.[0];
    if (variable.type.dynamic) {
      const prefix = given ?? variable.name;
      return ["-len.nrrd", "-data.nrrd"].map((ending) => ({ path: prefix + ending, name: number + ending }));
    }
    const path = given ?? `${variable.name}.nrrd`;
    return [{ path, name: number + extname(path) }];
  });
  return files
    .map(({ path, name }) => ({ path: resolve(subject.workdir, path), name }))
    .filter(({ path }) => /\.(nrrd|png)$/.test(path) && subject.built.includes(path));
}

/** The next build replaces the originals, while the page may still show them as the previous result. */
export async function copyInto(folder: string, files: readonly BuiltFile[]): Promise<void> {
  await Promise.all(files.map(({ path, name }) => copyFile(path, join(folder, name), constants.COPYFILE_FICLONE)));
}

export async function readFrames(folder: string, subject: Subject, arrays: ArrayStore): Promise<Frame[]> {
  const names = new Set(await readdir(folder));
  const add = (stem: string, type: DataType) => {
    const name = [`${stem}.nrrd`, `${stem}.png`].find((candidate) => names.has(candidate));
    return name === undefined ? undefined : arrays.add(join(folder, name), type);
  };

  const frames: Frame[] = [];
  for (const step of [...snapshotSteps(names), undefined]) {
    const ending = step === undefined ? "" : `-${String(step).padStart(4, "0")}`;
    const outputs: Output[] = [];
    for (const [number, { name, type }] of subject.signature.outputs.entries()) {
      const array = await add(`${number}${type.dynamic ? "-data" : ""}${ending}`, type);
      if (array) outputs.push({ name, array, lengths: await add(`${number}-len${ending}`, OFFSET_AND_LENGTH) });
    }
    if (outputs.length > 0) frames.push({ step, outputs });
  }
  return frames;
}

function snapshotSteps(names: Iterable<string>): number[] {
  const found = [...names].flatMap((name) => /-(\d+)\.nrrd$/.exec(name)?.[1] ?? []).map(Number);
  const steps = [...new Set(found)].sort((a, b) => a - b);
  return steps.filter((_, index) => index % Math.ceil(steps.length / MAX_FRAMES) === 0);
}
