// The toolchain's probes as tasks: each is asked again only when a file that it looked at has changed.

import { digestOf } from "../cache/digest.ts";
import { BuildError } from "../src/engine/errors.ts";
import { all, type Context, type Task } from "../src/engine/tasks/task.ts";
import { RUNTIME_FOLDER } from "../src/installation.ts";
import type { Target } from "../src/targets/target.ts";
import { architectureFlags, type Cuda, cudaLibraries, findCuda, headerlessFlags } from "../src/toolchain/cuda.ts";
import { type Cpu, type Cxx, findCxx, findLibrary, OPENCL, resolveCpu, TEEM } from "../src/toolchain/cxx.ts";
import type { Environment } from "../src/toolchain/environment.ts";
import { findGdcm, type Gdcm } from "../src/toolchain/gdcm.ts";
import { findLinkCommand, type LinkCommand } from "../src/toolchain/linker.ts";
import { findLauncher, findMpi, type Launcher, type Mpi } from "../src/toolchain/mpi.ts";
import { Probe, type Tool, ToolchainError } from "../src/toolchain/probe.ts";

/** What a target needs of the machine. */
export interface Toolchain {
  readonly cxx: Cxx;
  readonly cuda?: Cuda;
  /** What a program of this target links with, after the runtime. */
  readonly libraries: readonly string[];
}

export class Toolchains {
  /** A digest of the environment, which tells the probes of different environments apart. */
  readonly id: string;

  constructor(readonly environment: Environment) {
    this.id = digestOf(JSON.stringify(environment)).slice(0, 32);
  }

  cxx(): Task<Cxx> {
    return this.probe("C++ compiler", findCxx);
  }

  cpu(name: string): Task<Cpu> {
    return this.probe(`CPU ${name}`, async (probe, context) => resolveCpu(probe, await context.need(this.cxx()), name));
  }

  gpuFlags(architectures: readonly string[]): Task<string[]> {
    return this.probe(`GPU ${architectures}`, async (_probe, context) => {
      const { cuda } = await context.need(this.forToolkit("cuda"));
      return cuda ? architectureFlags(cuda, architectures) : [];
    });
  }

  headerlessFlags(): Task<string[]> {
    return this.probe("nvcc without its header", async (probe, context) => {
      const { cuda } = await context.need(this.forToolkit("cuda"));
      return cuda ? headerlessFlags(probe, cuda, "gpu/kernels/probe.cu", RUNTIME_FOLDER) : [];
    });
  }

  gdcm(): Task<Gdcm | null> {
    return this.probe("GDCM", async (probe, context) => findGdcm(probe, await context.need(this.cxx())) ?? null);
  }

  mpi(): Task<Mpi> {
    return this.probe("MPI", async (probe, context) => findMpi(probe, await context.need(this.cxx())));
  }

  mpiLauncher(): Task<Launcher> {
    return this.probe("MPI launcher", async (probe, context) => findLauncher(probe, await context.need(this.mpi())));
  }

  linkCommand(flags: readonly string[]): Task<LinkCommand | null> {
    return this.probe(`link command ${JSON.stringify(flags)}`, async (probe, context) =>
      findLinkCommand(probe, await context.need(this.cxx()), flags),
    );
  }

  binutil(name: "ar" | "ld" | "objcopy"): Task<Tool> {
    return this.probe(name, async (probe, context) => {
      const { programFolders } = await context.need(this.cxx());
      return probe.require(name, "binutils", programFolders);
    });
  }

  forToolkit(toolkit: Target["toolkit"]): Task<Toolchain> {
    const teem = this.probe("Teem", async (probe, context) => findLibrary(probe, await context.need(this.cxx()), TEEM));
    return this.probe(`toolkit ${toolkit}`, async (probe, context) => {
      const [cxx] = await all([context.need(this.cxx()), context.need(teem)]);
      const libraries = ["-lteem", "-ldl", "-pthread"];
      if (toolkit === "opencl") {
        findLibrary(probe, cxx, OPENCL);
        return { cxx, libraries: [...libraries, "-lOpenCL"] };
      }
      if (toolkit !== "cuda") return { cxx, libraries };
      const cuda = await findCuda(probe, cxx);
      return { cxx, cuda, libraries: [...libraries, ...cudaLibraries(cuda)] };
    });
  }

  probe<T>(what: string, find: (probe: Probe, context: Context) => Promise<T>): Task<T> {
    return {
      id: `probe ${what} ${this.id}`,
      probe: true,
      run: (context) => find(new Probe(this.environment, context), context).catch(asBuildError),
    };
  }
}

function asBuildError(error: unknown): never {
  throw error instanceof ToolchainError ? new BuildError(error.message) : error;
}
