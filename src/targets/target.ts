// What a target is: the files that it writes for a program, and the parts of the runtime that they link with.

import type { Program } from "../ir/program.ts";

export type ProductKind = "executable" | "shared-library" | "static-library" | "module";

export interface CudaScheduler {
  readonly batch: boolean;
  readonly permute: boolean;
  readonly globalQueue: boolean;
}

export interface CodegenOptions {
  /** The products' base name. Only a library's header and JSON hold it. */
  readonly name: string;
  readonly kind: ProductKind;
  /** The prefix of a library's C functions. */
  readonly namespace: string;
  readonly snapshot: boolean;
  readonly debugger: boolean;
  readonly runtimeLog: boolean;
  readonly forceBsp: boolean;
  /** Whether an executable starts MPI. */
  readonly mpi?: boolean;
  /** No SIMD. */
  readonly scalar: boolean;
  /** Whether the large windows of `update` in lanes get a file of their own. Edits then compile sooner, and run slower. */
  readonly probesApart?: boolean;
  /** Whether the C compiler may ignore NaN and infinity. */
  readonly fastMath?: boolean;
  /** Whether a register of the CPU holds fewer than four doubles. */
  readonly narrowVectors?: boolean;
  readonly spacePartition: boolean;
  /** Absent: chosen from the program's properties. All false: one launch per step. */
  readonly cudaScheduler?: CudaScheduler;
  /** Absent: taken from the device. */
  readonly blockSize?: number;
  readonly gridSize?: number;
  /** With `-g`: the source's relative path, for `#line`. The program's values and statements then carry lines. */
  readonly debugSource?: string;
  /** Of a module: the version of the runtime that can load it. */
  readonly moduleVersion?: string;
  /** With `--json`: what the description says of its origin. */
  readonly json?: { readonly sourceFile: string; readonly buildCommand: string; readonly version: string };
}

export const DEFAULT_CODEGEN_OPTIONS: CodegenOptions = {
  name: "program",
  kind: "executable",
  namespace: "Diderot",
  snapshot: false,
  debugger: false,
  runtimeLog: false,
  forceBsp: false,
  scalar: false,
  spacePartition: true,
};

export function runsInSteps(program: Program, options: CodegenOptions): boolean {
  return program.stepped || options.forceBsp;
}

/**
 * - `strand`: C++ that runs for each strand, and deserves the optimiser.
 * - `lanes`: the same for independent strands in SIMD lanes, which leaves the optimiser little to do.
 * - `global`: C++ that runs once or once a step.
 * - `cuda`, `opencl`: device code. It is embedded in the product as the bytes from `dd_device_code` up to
 *   `dd_device_code_end`: a fat binary, or the source with the runtime's headers written into it.
 * - `header`, `json`: a library's companions, delivered as they are.
 */
export type FileRole = "strand" | "lanes" | "global" | "cuda" | "opencl" | "header" | "json";

export interface GeneratedFile {
  /** The same for every program, such as `strand.cpp`, so that equal code is compiled once. */
  readonly name: string;
  readonly role: FileRole;
  readonly text: string;
}

export interface Target {
  readonly name: string;
  /** Folders of `runtime/`. With those that all targets share, their sources make its runtime library. */
  readonly runtime: readonly string[];
  /** What the runtime needs beyond Teem, threads and the C and C++ libraries. */
  readonly toolkit?: "cuda" | "opencl";
  /** Why this target runs one strand at a time where another would use SIMD lanes. */
  ownObstacleToLanes?(program: Program, options: CodegenOptions): string | undefined;
  generate(program: Program, options: CodegenOptions): GeneratedFile[];
}
