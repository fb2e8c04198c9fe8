// What the preview knows of one thing that it shows, after a build has made it. All of it is JSON.

import type { Literal } from "../ir/instructions.ts";
import { componentsOf, type Input, type NamedState, type Program } from "../ir/program.ts";
import type { Control } from "./protocol.ts";

/** The part of a program that its command line shows. */
export interface Signature {
  readonly inputs: readonly Control[];
  readonly outputs: readonly NamedState[];
}

/** A run of the manifest, or a program that has none. Paths are absolute. */
export interface Subject {
  readonly executable: string;
  readonly signature: Signature;
  /** Whether it was built with `snapshot`. */
  readonly snapshots: boolean;
  /** Whether it was built with `runtime-log`. */
  readonly logs: boolean;
  readonly root: string;
  readonly workdir: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** The files that it reads. */
  readonly reads: readonly string[];
  /** What the build's own run wrote. */
  readonly built: readonly string[];
}

/** For these names, `-NAME` is a built-in option. */
const RESERVED_NAMES = ["h", "l", "t", "v"];

export function signatureOf({ inputs, namedState, realBits }: Program): Signature {
  return {
    inputs: inputs.flatMap((input) => controlOf(input, realBits) ?? []),
    outputs: namedState.filter(({ output }) => output),
  };
}

function controlOf({ name, description = "", into, fallback }: Input, realBits: number): Control | undefined {
  if (name === undefined) return undefined;
  const named = { flag: RESERVED_NAMES.includes(name) ? `--input-${name}` : `-${name}`, label: name, description };
  if (into.kind === "image" || into.type.dynamic) {
    return { ...named, kind: "file", count: 1, initial: fallback?.kind === "file" ? [fallback.path] : undefined };
  }
  const initial = fallback?.kind === "values" ? fallback.values.map((value) => wordOf(value, realBits)) : undefined;
  return { ...named, kind: into.type.scalar, count: componentsOf(into.type), initial };
}

/** A real gets the fewest digits that name it at its precision: 0.1, not 0.10000000149011612. */
function wordOf(value: Literal, realBits: number): string {
  if (typeof value !== "number") return String(value);
  if (!Number.isFinite(value)) return String(value).toLowerCase().replace("infinity", "inf");
  for (let digits = 1; realBits === 32 && digits <= 9; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === Math.fround(value)) return String(shorter);
  }
  return String(value);
}
