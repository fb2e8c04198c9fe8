// Every key of `dbuild.toml`. The checks, the types of what is read and the JSON Schema all come from here.

import {
  type BuildOptions,
  CUDA_SCHEDULERS,
  PRODUCT_KINDS,
  type Resources,
  SAMPLE_NAMES,
  TARGET_NAMES,
} from "./model.ts";
import {
  amount,
  choice,
  count,
  dictionary,
  type Field,
  flag,
  leaf,
  list,
  table,
  tableOr,
  text,
  type ValueOf,
  word,
} from "./shapes.ts";

type FieldsOf<T> = { readonly [K in keyof T]-?: Field<NonNullable<T[K]>> };

const path = text("a path in quotes", /^[^\0]+$/);
const paths = list(path);
const name = text('a name that has no "/" and does not begin with "." or "-"', /^[^./\0\n-][^/\0\n]*$/);
const identifier = text("made of letters, digits and _, and not begin with a digit", /^[A-Za-z_]\w*$/);
const target = choice("target", TARGET_NAMES);
const macros = dictionary(identifier, word);

function slurmWord(wanted: string, pattern: RegExp) {
  return leaf(wanted, { type: ["string", "integer"], pattern: pattern.source }, (value) =>
    (typeof value === "string" || typeof value === "bigint") && pattern.test(`${value}`) ? `${value}` : undefined,
  );
}

const resources = table({
  partition: [text("a partition's name", /^\S+$/), "The partition to submit to."],
  account: [text("an account's name", /^\S+$/), "The account to charge."],
  cpus: [count, "Cores for the step, or for each of its ranks."],
  gpus: [
    slurmWord('a count, or a type and a count such as "h100:2"', /^([\w.-]+:)?\d+$/),
    "GPUs for the step, or for each of its ranks.",
  ],
  memory: [slurmWord('a size such as "500M" or "16G"', /^\d+[KMGT]?$/), "Memory for the step; a bare number is MB."],
  time: [slurmWord('minutes, or a time such as "2:30:00"', /^(\d+-)?\d+(:\d+){0,2}$/), "The step's time limit."],
  local: [flag, "true keeps the step off the cluster; false sends it there however quick it is."],
} satisfies FieldsOf<Resources>);

const options = {
  kind: [choice("kind", PRODUCT_KINDS), "What to build. Default: executable."],
  double: [flag, "Make `real` 64 bits wide."],
  longInt: [flag, "Make `int` 64 bits wide."],
  constants: [dictionary(text("a constant's name", /^[^\s=]+$/), word), "Values for the program's `const`s."],
  macros: [macros, "Macros for the generated C++."],
  namespace: [
    text('a C identifier other than "diderot"', /^(?!diderot$)[A-Za-z_]\w*$/),
    "The prefix of a library's C functions. Default: Diderot.",
  ],
  json: [flag, "Also describe a library in JSON."],
  snapshot: [flag, "Add the options or functions for snapshots."],
  debug: [flag, "Add debug information and run-time assertions."],
  debugger: [flag, "Give a library functions that read and set each strand's state."],
  runtimeLog: [flag, "Make each run write its events as a Chrome trace."],
  forceBsp: [flag, "Run in super-steps even if the strands are independent."],
  mpi: [flag, "Build an executable whose run is shared among the ranks of an MPI job."],
  scalar: [flag, "Use no SIMD instructions."],
  spacePartition: [flag, "Answer `sphere` queries from a spatial index. Default: true."],
  narrowImages: [flag, "Keep 8- and 16-bit images in their proxy's sample type."],
  samples: [
    dictionary(text("an input's name", /^[^\s=]+$/), choice("sample type", SAMPLE_NAMES)),
    "The types in which to hold image inputs.",
  ],
  optimize: [flag, "Run the optimiser. Default: true."],
  fastMath: [flag, "Let the C++ and CUDA compilers give up NaN, infinity and exact division."],
  cpu: [text('a name such as "x86-64-v3" or "native"', /^\w[\w.+-]*$/), "The CPU to build for, as in -march."],
  gpuArchitectures: [
    list(text('a name such as "sm_90" or "compute_75"', /^((sm|compute)_\d+[a-z]?|native)$/), 1),
    "The GPUs to build CUDA code for.",
  ],
  cudaScheduler: [choice("scheduler", CUDA_SCHEDULERS), "How strands are given to GPU threads."],
  blockSize: [count, "Threads in a GPU block. Default: from the device."],
  gridSize: [count, "Blocks in a GPU launch. Default: from the device."],
} satisfies FieldsOf<BuildOptions>;

const layer = {
  ...options,
  target: [dictionary(target, table(options)), "Options for one target only."],
} as const;
const profiles = [dictionary(name, table(layer)), "Options that apply with --profile NAME."] as const;
const targets = [list(target, 1), "The targets to build for."] as const;
const slurm = [resources, "What to ask of the cluster with --executor slurm."] as const;
const matrixSource = table({
  glob: [path, 'Files or folders, as in "data/{subject}/scan.nrrd". What {NAME} matches in each is a value.'],
  table: [path, "A CSV file. Each row is a value, and {NAME.COLUMN} stands for its other cells."],
  column: [text("a column's name", /\S/), "The table's column that holds the values. Default: the variable's name."],
});
const matrix = dictionary(
  text("a variable's name", /^[^\s={}]+$/),
  tableOr<ValueOf<typeof matrixSource> | readonly string[], readonly string[]>(
    matrixSource,
    list(word, 1),
    (values) => values,
  ),
);

const defaults = table({ ...layer, targets, slurm });

const program = table({
  source: [path, "The .diderot file. Default: the program's name with .diderot."],
  workdir: [path, "The folder that file names in the program are relative to. Default: the manifest's."],
  targets,
  matrix: [matrix, "Lists of values for constants. Each combination is a program."],
  profile: profiles,
  slurm,
  ...layer,
});

const process = {
  args: [list(word), "The arguments. No shell reads them."],
  inputs: [paths, "Files that it reads. Patterns may use *, ? and **."],
  env: [dictionary(identifier, word), "Environment variables."],
  matrix: [
    matrix,
    "Values, from lists, globs or tables. Each combination is a step, in whose strings {NAME} stands for the value.",
  ],
  slurm,
} as const;

const run = table(
  {
    program: [path, "The program to run."],
    target: [target, "The target to run on. Default: the program's first that needs no GPU."],
    outputs: [paths, "Files that it writes."],
    ranks: [count, "The number of MPI processes that share the run. Its program needs mpi = true."],
    ...process,
  },
  ["program"],
);

const command = table(
  {
    ...process,
    args: [list(word, 1), "The tool and its arguments. No shell reads them."],
    outputs: [paths, "Files that it writes."],
    workdir: [path, "The folder to start in. Default: the manifest's."],
  },
  ["args"],
);

const tolerance = tableOr(
  table({
    absolute: [amount, "The difference allowed for any sample."],
    relative: [amount, "The further difference allowed, as a fraction of the expected sample."],
  }),
  amount,
  (value) => ({ absolute: value, relative: value }),
);

const test = table(
  {
    program: [path, "The program to run."],
    targets: [list(target, 1), "The targets to test. Default: the program's."],
    expected: [dictionary(path, path), "For each NRRD file that the run writes, the stored file to compare it with."],
    printed: [path, "A file that holds what the run must print."],
    tolerance: [
      tolerance,
      "How far samples may differ: one number is both absolute and relative. Default: 1e-5 of their size.",
    ],
    ...process,
  },
  ["program"],
);

const host = table(
  {
    sources: [list(path, 1), "C and C++ files. Patterns may use *, ? and **."],
    libraries: [paths, "The Diderot libraries to link, by their programs' names."],
    targets,
    includeDirs: [paths, "Folders to search for headers."],
    macros: [macros, "Macros to define."],
    flags: [list(word), "More arguments for the compiler."],
    linkFlags: [list(word), "More arguments for the linker."],
    debug: [flag, "Add debug information, and do not optimise."],
    slurm,
  },
  ["sources"],
);

const workspace = table({
  members: [paths, "Folders with manifests of their own. Patterns may use *, ? and **."],
  programs: [paths, "Patterns for sources, each of which is a program named after its file."],
});

export const MANIFEST = table({
  workspace: [workspace, "What else belongs to the workspace."],
  defaults: [defaults, "Options for every program of this manifest and of its members."],
  profile: profiles,
  program: [dictionary(name, program), "Diderot programs."],
  run: [dictionary(name, run), "Cached runs of programs."],
  command: [dictionary(name, command), "Cached runs of other tools."],
  host: [dictionary(name, host), "C and C++ programs that link Diderot libraries."],
  test: [dictionary(name, test), "Runs whose outputs `dbuild test` compares with stored files."],
});

export type ManifestData = ValueOf<typeof MANIFEST>;
export type DeclaredProgram = ValueOf<typeof program>;
export type DeclaredMatrix = ValueOf<typeof matrix>;
export type DeclaredProcess = Partial<ValueOf<typeof command>>;
export type OptionLayer = ValueOf<(typeof profiles)[0]>[string];
