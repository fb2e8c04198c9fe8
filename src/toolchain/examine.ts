// Looks at every toolchain and device of this machine, and works out what each target lacks.

import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join, normalize } from "node:path";
import { promisify } from "node:util";
import { RUNTIME_FOLDER } from "../installation.ts";
import { type Cuda, cudaLibraries, findCuda } from "./cuda.ts";
import { type Cxx, findCxx, findLibrary, type Library, OPENCL, TEEM } from "./cxx.ts";
import type { Environment } from "./environment.ts";
import { findGdcm } from "./gdcm.ts";
import { describeMpi } from "./mpi.ts";
import { installHint, Probe, ToolchainError, UNOBSERVED } from "./probe.ts";

const LISTING_TIMEOUT_MS = 60_000;

export interface Finding {
  readonly name: string;
  readonly ok: boolean;
  /** What was found, or what is wrong and how to fix it. */
  readonly text: string;
}

export interface Verdict {
  readonly name: string;
  readonly builds: boolean;
  readonly runs: boolean;
  /** What the target lacks, if it cannot run. */
  readonly needs?: string;
}

export interface Examination {
  readonly tools: readonly Finding[];
  /** The libraries that only some kinds of file need. */
  readonly formats: readonly Finding[];
  readonly devices: readonly Finding[];
  readonly targets: readonly Verdict[];
}

type Found<T> = { readonly finding: Finding; readonly value?: T };

export async function examine(environment: Environment): Promise<Examination> {
  const probe = new Probe(environment, UNOBSERVED);
  const compiler = await attempt(
    "C++ compiler",
    () => findCxx(probe),
    ({ compiler, version }) => `${compiler.command.join(" ")}, ${version}`,
  );
  const cxx = (advice: string): Cxx => {
    if (!compiler.value) throw new ToolchainError(`cannot be looked for without a C++ compiler; ${advice}`);
    return compiler.value;
  };
  const library = (wanted: Library): Promise<Found<string>> =>
    attempt(wanted.title, async () => findLibrary(probe, cxx(installHint(wanted.packages)), wanted), normalize);
  const [teem, opencl, mpi, cuda] = await Promise.all([
    library(TEEM),
    library(OPENCL),
    attempt("MPI", async () => describeMpi(probe, cxx("only programs built with --mpi need it")), String),
    attempt(
      "CUDA toolkit",
      () => findCuda(probe, cxx(installHint("nvidia-cuda-toolkit"))),
      ({ nvcc, version, hostCompiler }) => `${nvcc.command.join(" ")}, ${version}, with ${hostCompiler.command[0]}`,
    ),
  ]);

  const cudaFlags = cuda.value && [
    ...cuda.value.includeFolders.map((folder) => `-I${folder}`),
    ...cudaLibraries(cuda.value),
  ];
  const [formats, listedGpus, clDevices] = await Promise.all([
    examineFormats(probe, compiler.value),
    listDevices(probe, compiler.value, "cuda", cudaFlags, "CUDA programs run on an NVIDIA GPU, with its driver"),
    listDevices(
      probe,
      compiler.value,
      "opencl",
      opencl.value ? ["-lOpenCL"] : undefined,
      `install your GPU's, or one for the CPU; ${installHint("pocl-opencl-icd")}`,
    ),
  ]);
  const gpus = listedGpus.map((gpu) => (cuda.value ? checkAge(gpu, cuda.value) : gpu));
  const cpu = { name: "CPU", ok: true, text: `${cpus()[0]?.model ?? process.arch}, ${availableParallelism()} threads` };
  const common = [compiler.finding, teem.finding];
  return {
    tools: [...common, cuda.finding, opencl.finding, mpi.finding],
    formats,
    devices: [cpu, ...gpus, ...clDevices],
    targets: [
      verdict("sequential", common, cpu),
      verdict("parallel", common, cpu),
      verdict("cuda", [...common, cuda.finding], gpus.find(({ ok }) => ok) ?? gpus[0]),
      verdict("opencl", [...common, opencl.finding], clDevices[0]),
    ],
  };
}

async function attempt<T>(name: string, find: () => Promise<T>, describe: (value: T) => string): Promise<Found<T>> {
  try {
    const value = await find();
    return { value, finding: { name, ok: true, text: describe(value) } };
  } catch (error) {
    if (!(error instanceof ToolchainError)) throw error;
    return { finding: { name, ok: false, text: error.message } };
  }
}

/** A driver also lists GPUs that the toolkit can no longer compile for. */
export function checkAge(gpu: Finding, { architectures: [oldest] }: Pick<Cuda, "architectures">): Finding {
  const architecture = Number(/, sm_(\d+),/.exec(gpu.text)?.[1] ?? oldest);
  if (architecture >= oldest) return gpu;
  const remedy = `install the toolkit of CUDA ${architecture >= 50 ? 12 : 11}, or use the opencl target`;
  return {
    ...gpu,
    ok: false,
    text: `${gpu.text}: too old for this nvcc, which needs sm_${oldest} or newer; ${remedy}`,
  };
}

function verdict(name: string, tools: readonly Finding[], device: Finding): Verdict {
  const lacking = tools.filter(({ ok }) => !ok);
  const builds = lacking.length === 0;
  const runs = builds && device.ok;
  const needs = builds ? "a device" : lacking.map((finding) => finding.name).join(", ");
  return { name, builds, runs, needs: runs ? undefined : needs };
}

/** Only a driver knows its devices, so this builds and runs a small program that asks it. Gives at least one finding. */
async function listDevices(
  probe: Probe,
  cxx: Cxx | undefined,
  toolkit: "cuda" | "opencl",
  flags: readonly string[] | undefined,
  advice: string,
): Promise<Finding[]> {
  const name = toolkit === "cuda" ? "CUDA device" : "OpenCL device";
  if (!cxx || !flags) return [{ name, ok: false, text: "cannot be looked for until the tools above are there" }];
  try {
    const lines = await linesPrintedBy(probe, cxx, toolkit, flags);
    if (lines[0].startsWith("none: ")) return [{ name, ok: false, text: `${lines[0]}; ${advice}` }];
    return lines.map((text) => ({ name, ok: true, text }));
  } catch (error) {
    return [unlisted(name, error)];
  }
}

async function examineFormats(probe: Probe, cxx: Cxx | undefined): Promise<Finding[]> {
  if (!cxx) return [{ name: "libraries", ok: false, text: "cannot be looked for without a C++ compiler" }];
  const findingOf = ([name, purpose, path, debian, conda]: readonly string[]): Finding => ({
    name,
    ok: path !== "",
    text: path ? `${purpose}: ${path}` : `${purpose} cannot be read; ${installHint(debian)} (conda-forge: ${conda})`,
  });
  const gdcm = findingOf(["GDCM", "DICOM", findGdcm(probe, cxx)?.includeFolder ?? "", "libgdcm-dev", "gdcm"]);
  try {
    return [
      gdcm,
      ...(await linesPrintedBy(probe, cxx, "formats", ["-std=c++17", "-ldl"])).map((line) =>
        findingOf(line.split("\t")),
      ),
    ];
  } catch (error) {
    return [gdcm, unlisted("libraries", error)];
  }
}

function unlisted(name: string, error: unknown): Finding {
  const { stderr, message } = error as Error & { stderr?: string };
  return { name, ok: false, text: `cannot be listed: ${(stderr || message).trim().split("\n")[0]}` };
}

/** Builds and runs one of the programs in `runtime/doctor`. */
async function linesPrintedBy(probe: Probe, cxx: Cxx, program: string, flags: readonly string[]): Promise<string[]> {
  const run = promisify(execFile);
  const folder = await mkdtemp(join(tmpdir(), "dbuild-doctor-"));
  try {
    const source = join(RUNTIME_FOLDER, "doctor", `${program}.cpp`);
    const [compiler, ...args] = [...cxx.compiler.command, ...cxx.flags, source];
    await run(compiler, [...args, "-o", join(folder, "list"), "-pthread", ...flags], { env: probe.env });
    const { stdout } = await run(join(folder, "list"), { timeout: LISTING_TIMEOUT_MS });
    return stdout.trim().split("\n");
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
