// What the compiler takes and gives. It reads no files: callers describe the images that a program names.

import type { SampleType } from "../ir/program.ts";

export interface CompileOptions {
  readonly double: boolean;
  readonly longInt: boolean;
  /** The text of `--Cname=text`, by name. */
  readonly constants: Readonly<Record<string, string>>;
  /** Keep every state variable, with its name. */
  readonly debugger: boolean;
  /** Hold each image in its proxy's sample type, where that is 8 or 16 bits wide. */
  readonly narrowImages: boolean;
  /** The types in which to hold image inputs, by name, whatever their proxies are. */
  readonly samples?: Readonly<Record<string, "real" | "int8" | "uint8" | "int16" | "uint16">>;
  /** Off only to check the optimiser against a literal translation. */
  readonly optimize: boolean;
  /** Turn the source's numbers into inputs: see `draft.ts`. */
  readonly draft?: boolean;
}

export const DEFAULT_COMPILE_OPTIONS: CompileOptions = {
  double: false,
  longInt: false,
  constants: {},
  debugger: false,
  narrowImages: false,
  optimize: true,
};

/** All that the compiler may know of a proxy image. */
export interface ImageDescription {
  /** The number of spatial axes. */
  readonly dimension: number;
  readonly components: number;
  /** Whether the component axis has the kind `2D-matrix` or `3D-matrix`. */
  readonly matrix: boolean;
  /** Read only under `narrowImages`. */
  readonly sample: SampleType;
  /** How many of the spatial axes have the length 1. A type with fewer axes leaves those out. */
  readonly axesOfOne?: number;
  /** Whether no axis is marked as that of the components, and one is not clearly spatial. The type then decides. */
  readonly mayHideComponents?: true;
  /** If the components are a symmetric or masked matrix: how many the full matrix has, as which they can be read too. */
  readonly unpackedComponents?: number;
}

/**
 * `problem` completes the sentence "cannot use the image "x": ...". It is no error if the image is `pending`, that is, yet
 * to be made by the build, or left for the program to read. It then has its declared type, with the given `sample` under
 * `narrowImages`. Without a declared type it stays unchecked, and there is no output.
 */
export type ImageLookup = (
  path: string,
) => ImageDescription | { readonly problem: string; readonly pending?: boolean; readonly sample?: SampleType };

/** A file that the program names, as written. Images are read at compile time too; sequences only at run time. */
export interface FileReference {
  readonly path: string;
  readonly kind: "image" | "sequence";
  /** The input whose default it is. */
  readonly input?: string;
  /** From `referencedFiles`: whether the load is the whole value of a declaration, which gives its type. */
  readonly typed?: boolean;
}

/** Lines and columns count from 1, columns in code points. The end is just past the last character. */
export interface Range {
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
}

export interface Diagnostic {
  readonly severity: "error" | "warning";
  /** One line. */
  readonly message: string;
  /** Absent where the whole file is meant. */
  readonly range?: Range;
}

export interface Compilation {
  readonly diagnostics: readonly Diagnostic[];
  readonly files: readonly FileReference[];
  /** Absent if there was an error. */
  readonly output?: {
    readonly ir: string;
    /** The source line of each line of `ir`, or 0. */
    readonly positions: readonly number[];
    /** The names of the program's outputs, with which their files' default names begin. */
    readonly outputNames: readonly string[];
    /** Whether its strands must take their steps together. */
    readonly stepped: boolean;
    /** Of a draft: the words that its inputs must be given. */
    readonly draftValues?: Readonly<Record<string, readonly string[]>>;
  };
}
