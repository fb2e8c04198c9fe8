// Reads `diderotc`'s command line. Its `--Cname=value` and `--Dname` fit no option library.

import { type BuildOptions, DEFAULT_OPTIONS, type TargetName } from "../workspace/index.ts";
import { SAMPLE_NAMES } from "../workspace/model.ts";
import { suggestion } from "../workspace/shapes.ts";
import { UsageError } from "./engine-setup.ts";

export interface CompileRequest {
  options: BuildOptions;
  target: TargetName;
  sources: string[];
  output?: string;
  depfile?: string;
  /** The switches that were given, by their long names. */
  switches: Set<string>;
}

interface Flag {
  readonly help: string;
  /** What the help calls its value, if it takes one. */
  readonly value?: string;
  readonly short?: string;
  readonly options?: (value: string, earlier: BuildOptions) => Partial<BuildOptions>;
}

const TARGETS: Readonly<Record<string, TargetName>> = {
  sequential: "sequential",
  c: "sequential",
  debugger: "sequential",
  parallel: "parallel",
  pthread: "parallel",
  cuda: "cuda",
  opencl: "opencl",
  cl: "opencl",
};

const IDENTIFIER = /^[A-Za-z_]\w*$/;

export const FLAGS: Readonly<Record<string, Flag>> = {
  "--exec": { help: "build an executable; without it, a library" },
  "--target": { value: "T", help: "sequential or c (default), parallel or pthread, cuda, opencl or cl, debugger" },
  "--output": { short: "-o", value: "F", help: "folder and base name of the products" },
  "--double": { help: "real is 64 bits wide", options: () => ({ double: true }) },
  "--long-int": { help: "int is 64 bits wide", options: () => ({ longInt: true }) },
  "--snapshot": { help: "add the snapshot options or functions", options: () => ({ snapshot: true }) },
  "--namespace": {
    value: "P",
    help: "prefix of a library's functions (default: Diderot)",
    options: (text) => ({ namespace: namespace(text) }),
  },
  "--static": { help: "build the library as one object file that holds the runtime" },
  "--module": { help: "build a module, which a host loads while it runs" },
  "--json": { help: "also describe the library in JSON", options: () => ({ json: true }) },
  "--debug": { short: "-g", help: "debug information, and lines in run-time errors", options: () => ({ debug: true }) },
  "--debugger": { help: "give the library functions that read and set each strand's state" },
  "--runtime-log": { help: "make runs write their events as a Chrome trace", options: () => ({ runtimeLog: true }) },
  "--force-bsp": {
    help: "run in super-steps even if the strands are independent",
    options: () => ({ forceBsp: true }),
  },
  "--mpi": { help: "build an executable that mpirun or srun starts", options: () => ({ mpi: true }) },
  "--scalar": { help: "no SIMD", options: () => ({ scalar: true }) },
  "--no-space-partition": { help: "no spatial index", options: () => ({ spacePartition: false }) },
  "--narrow-images": {
    help: "keep 8- and 16-bit images in their proxy's type",
    options: () => ({ narrowImages: true }),
  },
  "--samples": {
    value: "NAME=TYPE",
    help: "hold an image input as int8, uint8, int16 or uint16; may be repeated",
    options: (text, { samples }) => ({ samples: { ...samples, ...sampleChoice(text) } }),
  },
  "--fast-math": {
    help: "give up NaN, infinity and exact division, for speed",
    options: () => ({ fastMath: true }),
  },
  "--no-optimize": { help: "translate the program literally", options: () => ({ optimize: false }) },
  "--cpu": { value: "NAME", help: "native (default), portable, or a value of -march", options: (cpu) => ({ cpu }) },
  "--gpu-arch": {
    value: "NAME",
    help: "such as sm_90 or compute_75; may be repeated (default: this machine's GPU)",
    options: (text, { gpuArchitectures = [] }) => ({ gpuArchitectures: [...gpuArchitectures, ...text.split(",")] }),
  },
  "--cuda-steps": { help: "on a GPU, one launch for each step" },
  "--cuda-batch": { help: "on a GPU, a strand takes many steps in a launch" },
  "--cuda-permute": { help: "on a GPU, shuffle strands among threads" },
  "--cuda-global-queue": { help: "on a GPU, threads take strands from a queue" },
  "--block-size": { value: "N", help: "threads in a GPU block", options: (text) => ({ blockSize: count(text) }) },
  "--grid-size": { value: "N", help: "blocks in a GPU launch", options: (text) => ({ gridSize: count(text) }) },
  "--depfile": { value: "F", help: "write a Make rule that names the source and its images" },
  "--log": { help: "write the compiler's log to BASE.log" },
  "--stats": { help: "print the time of each stage" },
  "--verbose": { help: "print each command as it starts" },
  "--version": { help: "print the version" },
  "--about": { help: "say what this compiler is" },
  "--help": { short: "-h", help: "print this text" },
};

export function flagsHelp(): string {
  const rows = Object.entries(FLAGS).map(([name, { short, value, help }]) => {
    const forms = value ? [short && `${short} ${value}`, `${name}=${value}`] : [short, name];
    return [forms.filter(Boolean).join(", "), help];
  });
  const defining = [
    ["--Cname=value", "set a constant; may be repeated"],
    ["--Dname[=value]", "define a macro for the generated code"],
  ];
  return [...defining, ...rows].map(([form, help]) => `  ${form.padEnd(22)} ${help}\n`).join("");
}

export function parseFlags(args: readonly string[]): CompileRequest {
  const request: CompileRequest = { options: DEFAULT_OPTIONS, target: "sequential", sources: [], switches: new Set() };
  const words = [...args];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === "--") request.sources.push(...words.splice(0));
    else if (!word.startsWith("-")) request.sources.push(word);
    else if (/^--[CD]/.test(word)) request.options = define(request.options, word);
    else applyFlag(request, word, words);
  }
  const has = (name: string): boolean => request.switches.has(name);
  const libraryOnly = ["--static", "--json", ...(has("--module") ? [] : ["--debugger"])].find(has);
  const [other, second] = ["--exec", "--module"].filter(has);
  if (second) throw new UsageError(`${second} cannot be combined with ${other}`);
  if (other && libraryOnly)
    throw new UsageError(`${libraryOnly} is for libraries, and cannot be combined with ${other}`);
  if (has("--mpi") && !has("--exec")) throw new UsageError("--mpi is for executables, and needs --exec");
  const library = has("--static") ? "static-library" : "shared-library";
  request.options = {
    ...request.options,
    kind: has("--exec") ? "executable" : has("--module") ? "module" : library,
    ...(has("--debugger") && { debugger: true, json: true }),
    cudaScheduler: scheduler(request.switches),
  };
  return request;
}

function applyFlag(request: CompileRequest, word: string, rest: string[]): void {
  const [, given, attached] = /^(-o)=?(.+)$/s.exec(word) ?? /^([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
  const name =
    given === "-H" ? "--help" : Object.keys(FLAGS).find((long) => long === given || FLAGS[long].short === given);
  if (!name) throw new UsageError(`unknown option ${given}${suggestion(given, Object.keys(FLAGS))}`);
  const flag = FLAGS[name];
  if (!flag.value && attached !== undefined) throw new UsageError(`${given} takes no value`);
  const value = flag.value ? (attached ?? rest.shift() ?? "") : "";
  if (flag.value && value === "") throw new UsageError(`${given} needs a value`);
  request.switches.add(name);
  request.options = { ...request.options, ...flag.options?.(value, request.options) };
  if (name === "--output") request.output = value;
  if (name === "--depfile") request.depfile = value;
  if (name !== "--target") return;
  if (!Object.hasOwn(TARGETS, value))
    throw new UsageError(`unknown target "${value}"; the targets are ${Object.keys(TARGETS).join(", ")}`);
  request.target = TARGETS[value];
  if (value === "debugger") request.switches.add("--debugger");
}

function define(options: BuildOptions, word: string): BuildOptions {
  const [, letter, name, value] = /^--(.)([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
  if (letter === "C") {
    if (!name || !value) throw new UsageError(`${word} must have the form --Cname=value`);
    return { ...options, constants: { ...options.constants, [name]: value } };
  }
  if (!IDENTIFIER.test(name)) throw new UsageError(`${word} must have the form --Dname or --Dname=value`);
  return { ...options, macros: { ...options.macros, [name]: value ?? "1" } };
}

function scheduler(switches: ReadonlySet<string>): BuildOptions["cudaScheduler"] {
  const chosen = (["global-queue", "steps", "batch", "permute"] as const).filter((name) =>
    switches.has(`--cuda-${name}`),
  );
  if (chosen.length < 2) return chosen[0];
  if (chosen[0] === "batch") return "batch-permute";
  const why =
    chosen[0] === "steps"
      ? "it asks for one plain launch for each step"
      : "the queue already runs each strand to its end and decides which thread takes it";
  throw new UsageError(`--cuda-${chosen[0]} cannot be combined with --cuda-${chosen[1]}: ${why}`);
}

function sampleChoice(text: string): BuildOptions["samples"] {
  const [, name, given] = /^([^=]+)=(.*)$/.exec(text) ?? [];
  const type = SAMPLE_NAMES.find((known) => known === given);
  if (type) return { [name]: type };
  throw new UsageError(`--samples needs an input's name, "=" and one of ${SAMPLE_NAMES.join(", ")}, not "${text}"`);
}

function namespace(text: string): string {
  if (IDENTIFIER.test(text) && text !== "diderot") return text;
  throw new UsageError(`the namespace must be a C identifier other than "diderot", not "${text}"`);
}

function count(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new UsageError(`"${text}" is not a whole number above 0`);
}
