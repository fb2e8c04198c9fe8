// What the preview knows of one thing that it shows, once a build has made it.

import type { Loadable } from "../../rules/preview.ts";
import { isDraftInput } from "../compiler/draft.ts";
import { componentsOf, type Input, type NamedState, type Program } from "../ir/program.ts";
import type { Control } from "./protocol.ts";
import { wordOfReal } from "./words.ts";

type Words = Readonly<Record<string, readonly string[]>>;

/** The part of a program that its command line shows. */
export interface Signature {
  readonly inputs: readonly Control[];
  /** The files that it loads outside of any input. */
  readonly loads: readonly string[];
  readonly outputs: readonly NamedState[];
}

/** A run of the manifest, or a program that has none. Paths are absolute. */
export interface Subject {
  readonly code: Loadable;
  /** The same for two modules that give the same results: a sketch, and the finished code that follows it. */
  readonly codeKey: string;
  /** Present if the code is a draft: the words that its inputs must be given, by name. */
  readonly draftValues?: Words;
  /** Stands for the source and its options. A draft has the same as the finished code that follows it. */
  readonly version: string;
  readonly signature: Signature;
  /** The built program, for the command line that the page shows. */
  readonly executable: string;
  /** Whether it was built with `snapshot`. */
  readonly snapshots: boolean;
  readonly root: string;
  readonly workdir: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** Stands for the state of the files that the build's own run reads. */
  readonly stamps: string;
  /** What the build's own run writes. */
  readonly built: readonly string[];
}

/** For these names, `-NAME` is a built-in option. */
const RESERVED_NAMES = ["h", "l", "t", "v"];

/** A draft's IR lacks the defaults, which are among its `draftValues`. */
export function signatureOf(program: Program, draftValues: Words = {}): Signature {
  return {
    inputs: program.inputs.flatMap((input) => controlOf(input, program, draftValues) ?? []),
    loads: program.inputs.flatMap(({ name, fallback }) => (!name && fallback?.kind === "file" ? fallback.path : [])),
    outputs: program.namedState.filter(({ output }) => output),
  };
}

function controlOf(input: Input, { realBits, intBits }: Program, draftValues: Words): Control | undefined {
  const { name, description = "", into, fallback } = input;
  if (name === undefined || isDraftInput(name)) return undefined;
  const named = { flag: RESERVED_NAMES.includes(name) ? `--input-${name}` : `-${name}`, label: name, description };
  if (into.kind === "image" || into.type.dynamic) {
    // The empty word stands for a sequence that the source writes out.
    const initial = fallback && [fallback.kind === "file" ? fallback.path : ""];
    return { ...named, kind: "file", bits: 0, width: 1, initial };
  }
  const kind = into.type.scalar;
  const written = fallback?.kind === "values" ? fallback.values : undefined;
  const values = Object.hasOwn(draftValues, name) ? draftValues[name] : written;
  const initial = values?.map((value) => (kind === "real" ? wordOfReal(Number(value), realBits) : String(value)));
  return { ...named, kind, bits: kind === "real" ? realBits : intBits, width: componentsOf(into.type), initial };
}
