// Looks at files under a hail of signals whose handler does not ask for restarts, and prints how many calls failed.
// Then it waits for a named pipe, which a signal must interrupt.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t signals;
static void count(int signal) { signals++; }

int main(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = count}, 0);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, 0);
  int failures = 0;
  while (signals < 500) {
    struct stat status;
    failures += mkdir("folder", 0700) != 0;
    failures += close(open("folder", O_RDONLY)) != 0;
    failures += stat("folder", &status) != 0;
    failures += rmdir("folder") != 0;
  }
  mkfifo("pipe", 0600);
  printf("%d %d\n", failures, open("pipe", O_RDONLY) < 0 && errno == EINTR);
}
