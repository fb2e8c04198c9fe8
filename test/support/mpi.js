// The two MPI libraries under Debian's names, and their launchers, kept to this machine.

import { DEVICE_ENV } from "./devices.js";
import { testWith } from "./servers.js";

/** Open MPI's ranks would otherwise spin while they wait, and its launcher would add paragraphs to each error. */
const OPEN_MPI_ENV = {
  OMPI_ALLOW_RUN_AS_ROOT: "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
  OMPI_MCA_pml: "ob1",
  OMPI_MCA_btl: "self,vader",
  OMPI_MCA_oob_tcp_if_include: "lo",
  OMPI_MCA_mpi_yield_when_idle: "1",
  OMPI_MCA_orte_execute_quiet: "1",
};

function library(name, ending, flags, env) {
  const [wrapper, launcher] = [`mpicc.${ending}`, `mpiexec.${ending}`];
  return {
    name,
    env: { ...DEVICE_ENV, ...env, MPICC: wrapper },
    launcher: [launcher, ...flags],
    test: (title, body) => testWith(wrapper, launcher)(`${name}: ${title}`, body),
  };
}

export const OPEN_MPI = library("Open MPI", "openmpi", ["--oversubscribe", "--bind-to", "none"], OPEN_MPI_ENV);
export const MPICH = library("MPICH", "mpich", ["-launcher", "fork", "-hosts", "127.0.0.1"], { UCX_TLS: "self,sm" });
export const LIBRARIES = [OPEN_MPI, MPICH];
