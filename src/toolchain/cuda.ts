// The CUDA toolkit, and the GPUs to compile for.

import { join, normalize } from "node:path";
import { findHostCompiler } from "./cuda-host-compiler.ts";
import type { Cxx } from "./cxx.ts";
import { type Probe, splitWords, type Tool, ToolchainError } from "./probe.ts";

export interface Cuda {
  /** Its fingerprint covers the programs that it runs, apart from the host compiler. */
  readonly nvcc: Tool;
  readonly hostCompiler: Tool;
  /** One line, for messages. */
  readonly version: string;
  /** From `DBUILD_NVCCFLAGS`. */
  readonly flags: readonly string[];
  readonly includeFolders: readonly string[];
  /** Holds `libcudart_static.a`. Absent if the compiler finds that by itself. */
  readonly libraryFolder?: string;
  /** The GPU architectures that it can compile for, as in `90` for `sm_90`; the oldest first. */
  readonly architectures: readonly number[];
  /** The architectures of this machine's GPUs. */
  readonly present: readonly number[];
}

export async function findCuda(probe: Probe, cxx: Cxx): Promise<Cuda> {
  const { NVCC, CUDA_HOME = "/usr/local/cuda", DBUILD_NVCCFLAGS } = probe.environment.variables;
  const command = NVCC ? probe.command(NVCC) : (probe.command("nvcc") ?? probe.command(join(CUDA_HOME, "bin/nvcc")));
  if (!command) {
    throw new ToolchainError(
      `${NVCC ? `${NVCC}, which NVCC names,` : "nvcc, which the cuda target needs,"} was not found; install the CUDA toolkit ` +
        "(on Ubuntu, or Debian with non-free: sudo apt-get install nvidia-cuda-toolkit), or set NVCC to its path",
    );
  }
  const flags = splitWords(DBUILD_NVCCFLAGS);
  const hostCompiler = await findHostCompiler(probe, cxx, [...command, ...flags]);
  const [about, plan, list, present] = await Promise.all([
    probe.ask([...command, "--version"]),
    probe.ask([...command, "-ccbin", hostCompiler.command[0], "--dryrun", "-fatbin", "probe.cu"]),
    probe.ask([...command, "--list-gpu-arch"]),
    presentArchitectures(probe),
  ]);
  const version = /release .*/.exec(about.stdout)?.[0];
  const architectures = [...list.stdout.matchAll(/^compute_(\d+)$/gm)]
    .map((match) => Number(match[1]))
    .sort((a, b) => a - b);
  if (!version || architectures.length === 0) throw new ToolchainError(`cannot identify ${command[0]} as nvcc`);

  const setting = (name: string): string => new RegExp(`^#\\$ ${name}=(.*)$`, "m").exec(plan.stderr)?.[1] ?? "";
  const foldersIn = (text: string): string[] =>
    splitWords(text).flatMap((word) => /^(?:-[IL])?(\/.*)/.exec(word)?.[1] ?? []);
  const programFolders = [setting("_HERE_"), setting("CICC_PATH"), ...setting("PATH").split(":").slice(0, 2)].filter(
    Boolean,
  );
  const programs = ["nvcc", "cicc", "ptxas", "fatbinary", "cudafe++"].map((name) => probe.which(name, programFolders));
  const data = [`${setting("_HERE_")}/nvcc.profile`, `${setting("NVVMIR_LIBRARY_DIR")}/libdevice.10.bc`];
  const libraryFolder = foldersIn(setting("LIBRARIES")).find((folder) =>
    probe.observer.stat(`${folder}/libcudart_static.a`),
  );
  return {
    nvcc: probe.tool("nvcc", command, [...programs, ...data], [about.stdout]),
    hostCompiler,
    version: `nvcc ${version}`,
    flags,
    includeFolders: foldersIn(`${setting("INCLUDES")} ${setting("SYSTEM_INCLUDES")}`),
    libraryFolder: libraryFolder && normalize(libraryFolder),
    architectures,
    present,
  };
}

/** What the host compiler links a CUDA program with. */
export function cudaLibraries({ libraryFolder }: Cuda): string[] {
  return [...(libraryFolder ? [`-L${libraryFolder}`] : []), "-lcudart_static", "-ldl", "-lrt"];
}

async function presentArchitectures(probe: Probe): Promise<number[]> {
  const path = probe.which("nvidia-smi");
  const answer = path && (await probe.attempt([path, "--query-gpu=compute_cap", "--format=csv,noheader"]));
  const found = answer
    ? [...answer.stdout.matchAll(/^(\d+)\.(\d)$/gm)].map((match) => Number(match[1] + match[2]))
    : [];
  return [...new Set(found)].sort((a, b) => a - b);
}

/**
 * The flags that skip nvcc's implicit `cuda_runtime.h`, which saves compile time. The trick is not documented, so it is
 * used only if `source` compiles with it.
 */
export async function headerlessFlags(
  probe: Probe,
  cuda: Cuda,
  source: string,
  includeFolder: string,
): Promise<string[]> {
  const flags = ["-D__CUDA_RUNTIME_H__"];
  const compile = ["-ccbin", cuda.hostCompiler.command[0], "-std=c++17", "-I.", "-ptx", source, "-o", "-"];
  const answer = await probe.attempt([...cuda.nvcc.command, ...flags, ...cuda.flags, ...compile], includeFolder);
  return answer?.stdout.includes(".entry") ? flags : [];
}

/**
 * `sm_90` gives machine code and PTX, `compute_90` only PTX, and `native` this machine's GPUs. Where there is none
 * that the toolkit knows, the answer is PTX for its oldest architecture, which the driver compiles for any GPU.
 */
export function architectureFlags(cuda: Cuda, wanted: readonly string[]): string[] {
  const known = cuda.present.filter((number) => cuda.architectures.includes(number)).map((number) => `sm_${number}`);
  const oldest = `compute_${cuda.architectures[0]}`;
  const names = wanted.flatMap((name) => (name !== "native" ? name : known.length > 0 ? known : oldest));
  return [...new Set(names.length > 0 ? names : [oldest])].map((name) => {
    const [, form = "sm", number, suffix] = /^(?:(sm|compute)_)?(\d+)([af]?)$/.exec(name) ?? [];
    if (!cuda.architectures.includes(Number(number))) {
      const choices = cuda.architectures.map((choice) => `sm_${choice}`).join(", ");
      throw new ToolchainError(
        `${cuda.version} cannot compile for the GPU architecture "${name}"; it knows ${choices}`,
      );
    }
    const virtual = `compute_${number}${suffix}`;
    return `-gencode=arch=${virtual},code=${form === "sm" ? `[sm_${number}${suffix},${virtual}]` : virtual}`;
  });
}
