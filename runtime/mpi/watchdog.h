// Ends a Slurm step in which a rank has been killed. With `srun --mpi=pmi2` the others would wait for it until the job's
// time is up. Every other launcher ends them itself.
#ifndef DD_MPI_WATCHDOG_H
#define DD_MPI_WATCHDOG_H

namespace dd {

// Comes before MPI or any thread has started. Where a watchdog is needed, the process becomes it, and a child returns.
void startWatchdog();

}  // namespace dd

#endif
