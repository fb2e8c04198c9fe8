// The C++ compiler that nvcc runs. Each CUDA release refuses compilers newer than itself: CUDA 11.8 refuses g++ 12,
// although Debian 12 ships both. An older version of the same compiler is then used, such as `g++-11`.

import { join } from "node:path";
import type { Cxx } from "./cxx.ts";
import { installHint, type Probe, type Tool, ToolchainError } from "./probe.ts";

/** The first versions of g++ and clang++ with C++17. */
const OLDEST_VERSION = 7;

/** The newest compiler of a family that nvcc accepts. */
interface Limit {
  readonly program: "g++" | "clang++";
  readonly version: number;
}

/** nvcc is always told which compiler to use, since it would take any `gcc` on the `PATH`. */
export async function findHostCompiler(probe: Probe, { compiler }: Cxx, nvcc: readonly string[]): Promise<Tool> {
  const chosen = probe.environment.variables.NVCC_CCBIN;
  // In a command such as `ccache g++`, the compiler is the last word that is no option.
  const name = chosen ?? compiler.command.findLast((word) => !word.startsWith("-")) ?? "";
  const path = probe.which(name) ?? probe.which(join(name, "g++"));
  if (!path) throw new ToolchainError(`nvcc's host compiler ${name} was not found`);

  const limit = await limitExceeded(probe, nvcc, path);
  if (!limit) return chosen ? identify(probe, path) : { ...compiler, command: [path] };
  for (let version = limit.version; !chosen && version >= OLDEST_VERSION; version--) {
    const older = probe.which(`${limit.program}-${version}`);
    if (older) return identify(probe, older);
  }
  const remedy = chosen
    ? "set NVCC_CCBIN to an older one, or unset it"
    : `set NVCC_CCBIN to an older one or, ${installHint(`${limit.program.replace("clang++", "clang")}-${limit.version}`)}`;
  throw new ToolchainError(
    `${nvcc[0]} takes ${limit.program} up to version ${limit.version}, and refuses ${path}; ${remedy}`,
  );
}

/** nvcc's headers check the compiler's version, so preprocessing an empty file shows a refusal. */
async function limitExceeded(probe: Probe, nvcc: readonly string[], compiler: string): Promise<Limit | undefined> {
  const said = await probe.ask([...nvcc, "-ccbin", compiler, "-M", "-x", "cu", "/dev/null"]).then(
    () => "",
    (error: Error) => error.message,
  );
  probe.observer.signal?.throwIfAborted();
  const gcc = /unsupported GNU version.*? later than (\d+)/.exec(said);
  if (gcc) return { program: "g++", version: Number(gcc[1]) };
  const clang = /unsupported clang version.*? less than (\d+)/.exec(said);
  return clang ? { program: "clang++", version: Number(clang[1]) - 1 } : undefined;
}

async function identify(probe: Probe, path: string): Promise<Tool> {
  const { stderr } = await probe.ask([path, "-v"]);
  const { stdout: proper } = await probe.ask([path, "-print-prog-name=cc1plus"]);
  return probe.tool("nvcc-host-compiler", [path], [probe.which(proper.trim())], [stderr]);
}
