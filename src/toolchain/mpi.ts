// Finds an MPI library by asking its compiler wrapper, and the launcher that belongs to it.

import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Cxx } from "./cxx.ts";
import { installHint, Probe, splitWords, ToolchainError } from "./probe.ts";

export interface Mpi {
  readonly wrapper: string;
  /** Intel's, Cray's and MVAPICH descend from MPICH, and count as it. */
  readonly family: "Open MPI" | "MPICH";
  readonly version: string;
  readonly includeFolders: readonly string[];
  readonly linkFlags: readonly string[];
}

/** Starts ranks on this machine. */
export interface Launcher {
  /** `-n` and the number of ranks follow it. */
  readonly command: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

const ADVICE = `only --mpi needs it; ${installHint("libopenmpi-dev openmpi-bin")} (or name its mpicc in MPICC)`;

/** The programs of Open MPI 5 refuse to start without a home folder. */
const withHome = ({ environment, observer }: Probe): Probe => new Probe(environment, observer, { HOME: "/" });

/** The wrapper only tells its flags. The compiler stays dbuild's own, which conda's wrappers would not find. */
export async function findMpi(probe: Probe, cxx: Cxx): Promise<Mpi> {
  const { MPICC } = probe.environment.variables;
  const wrapper = probe.which(MPICC ?? "mpicc");
  if (!wrapper) {
    throw new ToolchainError(MPICC ? `${MPICC}, which MPICC names, was not found` : `MPI was not found; ${ADVICE}`);
  }
  const words = splitWords((await withHome(probe).ask([wrapper, "-show"])).stdout);
  const includeFolders = words.flatMap((word) => /^-I(\/.*)/.exec(word)?.[1] ?? []);
  const header = [...includeFolders, ...cxx.includeFolders]
    .map((folder) => join(folder, "mpi.h"))
    .find((path) => probe.observer.stat(path));
  if (!header) throw new ToolchainError(`${wrapper} belongs to an MPI whose mpi.h is not installed; ${ADVICE}`);

  const macros = new Map(
    [...readFileSync(header, "utf8").matchAll(/^#define\s+(\w+_VERSION)\s+"?([\w.]+)/gm)].map(([, name, value]) => [
      name,
      value,
    ]),
  );
  const family = macros.has("OMPI_MAJOR_VERSION") ? "Open MPI" : "MPICH";
  const parts = ["OMPI_MAJOR", "OMPI_MINOR", "OMPI_RELEASE", "MPICH"].flatMap(
    (name) => macros.get(`${name}_VERSION`) ?? [],
  );
  const linkFlags = words.filter((word, at) => /^-(l|L|Wl,|Xlinker$)/.test(word) || words[at - 1] === "-Xlinker");
  // A program must find a library outside the system's folders even where no variable names it, as in a step.
  const rpaths = linkFlags
    .flatMap((word) => /^-L(\/.*)/.exec(word)?.[1] ?? [])
    .filter((folder) => !folder.startsWith("/usr/lib"))
    .flatMap((folder) => ["-Xlinker", "-rpath", "-Xlinker", folder]);
  return { wrapper, family, version: parts.join("."), includeFolders, linkFlags: [...linkFlags, ...rpaths] };
}

/**
 * The ranks of a step talk through shared memory, which also spares them the search for a network. Several steps may run
 * at once, so ranks are not bound to cores and may outnumber them. Containers run steps as root.
 */
const OPEN_MPI = {
  flags: ["--oversubscribe", "--bind-to", "none", "--allow-run-as-root", "--host", "localhost"],
  env: {
    OMPI_MCA_pml: "ob1",
    OMPI_MCA_btl: "self,vader",
    OMPI_MCA_oob_tcp_if_include: "lo",
    OMPI_MCA_plm_rsh_agent: "",
    OMPI_MCA_orte_execute_quiet: "1",
  },
};
const MPICH = { flags: ["-launcher", "fork", "-hosts", "127.0.0.1"], env: { UCX_TLS: "self,sm" } };

/** Debian can have both families, and tells them apart by an ending, as in `mpicc.mpich` and `mpiexec.mpich`. */
export async function findLauncher(probe: Probe, { wrapper, family }: Mpi): Promise<Launcher> {
  const { MPIEXEC } = probe.environment.variables;
  const own = family === "Open MPI" ? "mpiexec.openmpi" : "mpiexec.mpich";
  const names = MPIEXEC ? [MPIEXEC] : [basename(wrapper).replace(/^mpi[\w+]*/, "mpiexec"), own, "mpiexec"];
  const { flags, env } = family === "Open MPI" ? OPEN_MPI : MPICH;
  for (const name of names) {
    const path = probe.which(name, [dirname(wrapper)]);
    const answer = path && (await withHome(probe).attempt([path, "--version"]));
    if (!answer || /Open ?(MPI|RTE)|open-mpi/i.test(answer.stdout + answer.stderr) !== (family === "Open MPI"))
      continue;
    // A launcher starts helpers of its own.
    return { command: [path, ...flags], env: { ...env, PATH: `${dirname(path)}:/usr/bin:/bin` } };
  }
  const missing = MPIEXEC ? `${MPIEXEC}, which MPIEXEC names, is not` : "no mpiexec was found that is";
  throw new ToolchainError(`${missing} the launcher of ${family}, to which ${wrapper} belongs; name that in MPIEXEC`);
}

/** For `dbuild doctor`. */
export async function describeMpi(probe: Probe, cxx: Cxx): Promise<string> {
  const mpi = await findMpi(probe, cxx);
  const { command } = await findLauncher(probe, mpi);
  return `${mpi.wrapper}, ${mpi.family} ${mpi.version}, started by ${command[0]}`;
}
