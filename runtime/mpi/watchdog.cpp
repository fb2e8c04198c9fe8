// The watchdog is the rank's parent, since Slurm kills what a task leaves behind before that could act.
#include "mpi/watchdog.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace dd {

static char step[64];

// SIGTERM lets the first rank remove its temporary files.
[[noreturn]] static void cancelStep(int) {
  execlp("scancel", "scancel", "--quiet", "--signal=TERM", step, static_cast<char *>(nullptr));
  _exit(1);
}

[[noreturn]] static void watch(pid_t rank, const char *number) {
  int status = 0;
  waitpid(rank, &status, 0);
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  const int cause = WTERMSIG(status);
  // Ctrl-C reaches every rank, and SIGTERM is how another watchdog ends this one.
  if (cause == SIGINT) _exit(128 + cause);
  if (cause != SIGTERM) fprintf(stderr, "Error: rank %s has died: %s\n", number, strsignal(cause));
  const pid_t canceller = fork();
  if (canceller == 0) cancelStep(0);
  waitpid(canceller, nullptr, 0);
  _exit(128 + cause);
}

void startWatchdog() {
  const char *job = getenv("SLURM_JOB_ID"), *number = getenv("SLURM_STEP_ID"), *ownRank = getenv("PMI_RANK");
  const char *size = getenv("PMI_SIZE");
  if (!job || !number || !ownRank || !size || atoi(size) < 2) return;
  // Another launcher may be running inside the step, and dbuild's own steps have --kill-on-bad-exit.
  if (getenv("MPI_LOCALNRANKS") || getenv("OMPI_COMM_WORLD_SIZE") || getenv("DBUILD_RANK")) return;
  snprintf(step, sizeof step, "%s.%s", job, number);
  // Slurm sends a signal to the rank as well, which decides what follows.
  sigset_t all, usual;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &usual);
  signal(SIGCHLD, SIG_DFL);
  if (const pid_t rank = fork(); rank > 0) watch(rank, ownRank);
  // If the watchdog is the one that is killed, the rank does its job.
  signal(SIGRTMAX, cancelStep);
  prctl(PR_SET_PDEATHSIG, SIGRTMAX);
  sigprocmask(SIG_SETMASK, &usual, nullptr);
}

}  // namespace dd
