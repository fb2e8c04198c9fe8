// A workspace as a flat list of things to build: members, globs, profiles and matrices are already expanded.
// Unless a field says otherwise, a path is normalised and relative to `Workspace.root`. One that the manifest gave as
// absolute stays so, and an input's may begin with `..`. Outputs always lie inside the root.

import type { Tolerance } from "../compare/tolerance.ts";

export const TARGET_NAMES = ["sequential", "parallel", "cuda", "opencl"] as const;
export type TargetName = (typeof TARGET_NAMES)[number];

export const PRODUCT_KINDS = ["executable", "shared-library", "static-library", "module", "python-module"] as const;
export const SAMPLE_NAMES = ["real", "int8", "uint8", "int16", "uint16"] as const;
export const CUDA_SCHEDULERS = ["steps", "batch", "permute", "batch-permute", "global-queue"] as const;

/** How one program is built for one target. */
export interface BuildOptions {
  readonly kind: (typeof PRODUCT_KINDS)[number];
  readonly double: boolean;
  readonly longInt: boolean;
  /** The text of `--Cname=text`, by name. */
  readonly constants: Readonly<Record<string, string>>;
  /** The text of `--Dname=text`, by name. */
  readonly macros: Readonly<Record<string, string>>;
  readonly namespace: string;
  readonly json: boolean;
  readonly snapshot: boolean;
  /** `-g` */
  readonly debug: boolean;
  readonly debugger: boolean;
  readonly runtimeLog: boolean;
  readonly forceBsp: boolean;
  readonly mpi: boolean;
  readonly scalar: boolean;
  readonly spacePartition: boolean;
  readonly narrowImages: boolean;
  /** The types in which to hold image inputs, by name. */
  readonly samples?: Readonly<Record<string, (typeof SAMPLE_NAMES)[number]>>;
  readonly optimize: boolean;
  /** Lets the C++ and CUDA compilers give up NaN, infinity and exact division. */
  readonly fastMath: boolean;
  /** A value of `-march`. Absent: this machine's, or a portable one where machines share results. */
  readonly cpu?: string;
  /** Such as `sm_90`. Absent: this machine's GPU, or else PTX for the oldest. */
  readonly gpuArchitectures?: readonly string[];
  /** Absent: chosen from the program's properties. */
  readonly cudaScheduler?: (typeof CUDA_SCHEDULERS)[number];
  readonly blockSize?: number;
  readonly gridSize?: number;
}

/** What a step asks of a Slurm cluster. It is no part of any key. */
export interface Resources {
  readonly partition?: string;
  readonly account?: string;
  readonly cpus?: number;
  /** A count, or `type:count`. */
  readonly gpus?: string;
  readonly memory?: string;
  readonly time?: string;
  /** True: never sent to the cluster. False: always. Absent: sent unless it is known to be quick. */
  readonly local?: boolean;
}

interface Step {
  /** Unique among the steps of its kind (programs and hosts count as one), and fit to be a file's name. */
  readonly name: string;
  /** The name in the manifest, which all the steps of one matrix share. */
  readonly group: string;
  readonly resources: Resources;
}

export interface Program extends Step {
  readonly source: string;
  /** What file names inside the program are relative to; `.` for the root. */
  readonly workdir: string;
  /** The targets to build it for. A run, test or host may need it for another, too. */
  readonly targets: readonly TargetName[];
  readonly options: Readonly<Record<TargetName, BuildOptions>>;
}

/** A step that starts a process in `workdir`, where its inputs and its outputs' folders exist. */
interface ProcessStep extends Step {
  /** The manifest's, from which it gives the step's `inputs`. Absent for a run that no manifest has. */
  readonly folder?: string;
  readonly workdir: string;
  /** Verbatim, so paths in them are relative to `workdir`. */
  readonly args: readonly string[];
  /** The declared ones. Some may be outputs of other steps. */
  readonly inputs: readonly string[];
  /** The patterns by which some of `inputs` were found. */
  readonly patterns: readonly string[];
  /** Other steps' folders among `inputs`, of which it reads only the files that `patterns` match. */
  readonly searched?: readonly string[];
  /** Where in `args` the list of `inputs` begins, for each `{inputs}`. */
  readonly inputsAt?: readonly number[];
  /** Files or folders. */
  readonly outputs: readonly string[];
  /** Those of `outputs` that the manifest shows to be folders. They exist, empty, when the step starts. */
  readonly folders?: readonly string[];
  /** Those of `outputs` that must be files, since a pattern would have had to wait for them if they were folders. */
  readonly notFolders?: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

/** Besides `inputs`, a run reads the files that its program loads by default and those that `args` name. */
export interface Run extends ProcessStep {
  /** The name of a program whose kind is `executable`. */
  readonly program: string;
  readonly target: TargetName;
  /** The number of MPI processes. Absent: one. */
  readonly ranks?: number;
}

/** `args[0]` is the tool: a name to find on `PATH`, or a path from `workdir`. */
export type Command = ProcessStep;

/** A run on several targets. Its outputs are compared with stored files, and not written to the workspace. */
export interface Test extends ProcessStep {
  readonly program: string;
  readonly targets: readonly TargetName[];
  /** The stored file for each of `outputs`, in their order. The data files of detached headers come last, and have none. */
  readonly expected: readonly string[];
  /** A file that holds what it must print. */
  readonly printed?: string;
  /** Absent: one that follows the size of the expected values. */
  readonly tolerance?: Tolerance;
}

/** A C or C++ program that links Diderot libraries. */
export interface Host extends Step {
  readonly sources: readonly string[];
  /** The patterns by which some of `sources` were found. */
  readonly patterns: readonly string[];
  /** The manifest's, which paths in `flags` and `linkFlags` are relative to. */
  readonly folder: string;
  /** Names of programs whose kind is a library. */
  readonly libraries: readonly string[];
  readonly targets: readonly TargetName[];
  readonly includeDirs: readonly string[];
  readonly macros: Readonly<Record<string, string>>;
  readonly flags: readonly string[];
  readonly linkFlags: readonly string[];
  readonly debug: boolean;
}

/** What loading looked at, as absolute paths. The workspace can change only if one of them does. */
export interface Reads {
  /** Manifests, and the places where one was looked for. */
  readonly files: readonly string[];
  /** Folders that were listed. */
  readonly folders: readonly string[];
  /** Inputs of which it only matters that they are not folders. */
  readonly plainFiles: readonly string[];
}

export interface Workspace {
  /** Absolute. */
  readonly root: string;
  /** Empty if there is none; the root's comes first. */
  readonly manifests: readonly string[];
  /** Products go to `buildDir/<target>/<name>`. It is `build`, or `build/<profile>` for another than the default. */
  readonly buildDir: string;
  /** The tables from which matrices take their values, and the patterns of their globs. */
  readonly tables?: readonly string[];
  readonly globs?: readonly string[];
  readonly programs: readonly Program[];
  readonly runs: readonly Run[];
  readonly commands: readonly Command[];
  readonly hosts: readonly Host[];
  readonly tests: readonly Test[];
}

/** The steps that a command line asks for. What they depend on is built as well. */
export type Selection = Pick<Workspace, "programs" | "runs" | "commands" | "hosts" | "tests">;

export interface LoadOptions {
  /** `--target`, as typed. If there are any, they replace the `targets` of every program, host and test. */
  readonly targets?: readonly string[];
  readonly profile?: string;
  /** Whether a build of the workspace at `root` has written the file. Both paths are absolute. */
  readonly isGenerated?: (root: string, path: string) => boolean;
}

/** A mistake in a manifest or in a name on the command line. The exit status for it is 2. */
export interface Problem {
  readonly message: string;
  /** `file` is absolute; `text` is the line. Lines and columns count from 1. */
  readonly place?: { readonly file: string; readonly line: number; readonly column: number; readonly text: string };
}

export type Outcome<T> =
  { readonly ok: true; readonly value: T } | { readonly ok: false; readonly problems: readonly Problem[] };

export type Loaded = Outcome<Workspace> & { readonly reads: Reads };
