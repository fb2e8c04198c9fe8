// All of the user's environment that may reach a tool. A build with nothing to do loads this file, so keep its imports
// few.

import { readFileSync } from "node:fs";
import { hostname, userInfo } from "node:os";

/** Variables that list folders to search. Tools are given them, so they are part of each tool's fingerprint. */
export const SEARCH_PATHS = [
  "CPATH",
  "C_INCLUDE_PATH",
  "CPLUS_INCLUDE_PATH",
  "LIBRARY_PATH",
  "LD_LIBRARY_PATH",
] as const;
/** Variables that choose the device of a cached run. They are part of its key. */
export const DEVICE_VARIABLES = [
  "CUDA_VISIBLE_DEVICES",
  "GPU_DEVICE_ORDINAL",
  "ROCR_VISIBLE_DEVICES",
  "ZE_AFFINITY_MASK",
  "OCL_ICD_VENDORS",
  "OCL_ICD_FILENAMES",
] as const;
/** Variables that choose the tools. A key holds the chosen tool's fingerprint, and not the variable. */
const TOOL_CHOICES = [
  "PATH",
  "CXX",
  "NVCC",
  "NVCC_CCBIN",
  "CUDA_HOME",
  "MPICC",
  "MPIEXEC",
  "DBUILD_CXXFLAGS",
  "DBUILD_NVCCFLAGS",
] as const;

type Variable = (typeof SEARCH_PATHS | typeof DEVICE_VARIABLES | typeof TOOL_CHOICES)[number];

export interface Environment {
  /** Those that are set and not empty. */
  readonly variables: Readonly<Partial<Record<Variable, string>>>;
  /** What relative paths in the variables start from. Just `/` if there are none. */
  readonly cwd: string;
  /** The user's home, in which steps find libraries and settings. */
  readonly home?: string;
  /** Changes whenever the CPU or the GPU may have: on another machine, and after a restart. */
  readonly machine: string;
}

export function readEnvironment(env: NodeJS.ProcessEnv = process.env, cwd = process.cwd()): Environment {
  const variables: Partial<Record<Variable, string>> = {};
  for (const name of [...SEARCH_PATHS, ...DEVICE_VARIABLES, ...TOOL_CHOICES])
    if (env[name]) variables[name] = env[name];
  const { PATH = "", CXX = "", NVCC = "", NVCC_CCBIN = "", CUDA_HOME = "/", MPICC = "", MPIEXEC = "" } = variables;
  const folders = [PATH, CUDA_HOME, ...SEARCH_PATHS.flatMap((name) => variables[name] ?? [])].join(":").split(":");
  const programs = [CXX, NVCC, NVCC_CCBIN, MPICC, MPIEXEC]
    .flatMap((command) => command.split(" "))
    .filter((word) => /^[^-].*[./]|^\./.test(word));
  const isAnchored = [...folders, ...programs].every((path) => path.startsWith("/"));
  return { variables, cwd: isAnchored ? "/" : cwd, home: homeOf(env), machine: machineIdentity() };
}

function homeOf({ HOME }: NodeJS.ProcessEnv): string | undefined {
  try {
    return (HOME || userInfo().homedir).match(/^\/.*[^/]/s)?.[0];
  } catch {
    // Containers run users that the system does not know.
    return undefined;
  }
}

function machineIdentity(): string {
  try {
    return readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  } catch {
    return hostname();
  }
}
