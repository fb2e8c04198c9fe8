/* A host with a fault handler and a signal stack of its own, and all signals blocked, runs a program on a paged image. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "expect.h"
#include "program.h"

static sigjmp_buf landing;
static char *forbidden;
static int caught;

static void on_fault(int number) { siglongjmp(landing, number); }

/* Runs within a call of the library, whose handler must pass this fault on. */
static bool print_and_fault(void *data, char *text) {
  if (sigsetjmp(landing, 1) == 0) *(volatile char *)forbidden = 1;
  else caught++;
  return false;
}

static double total(P_world_t *w) {
  Nrrd *slopes = nrrdNew();
  EXPECT(!P_create_strands(w) && P_run(w, 0) == 1 && !P_output_get_slope(w, slopes));
  double sum = 0;
  for (size_t at = 0; at < nrrdElementNumber(slopes); at++) sum += ((float *)slopes->data)[at];
  nrrdNuke(slopes);
  return sum;
}

int main(void) {
  static char stack[1 << 14];
  stack_t own = {stack, 0, sizeof stack}, found;
  struct sigaction action = {0}, now;
  action.sa_handler = on_fault;
  sigset_t mask;
  sigfillset(&mask);
  forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(!sigaltstack(&own, NULL) && !sigaction(SIGSEGV, &action, NULL) && !sigprocmask(SIG_SETMASK, &mask, NULL));

  P_world_t *w = P_new_world();
  EXPECT(!P_init_world(w) && !P_set_printer_cb(w, print_and_fault, NULL) && !P_input_set_by_name_img(w, "attached.nrrd"));
  const double first = total(w);
  EXPECT(first > 0 && caught == 1);
  EXPECT(!sigaction(SIGSEGV, NULL, &now) && now.sa_handler == on_fault);
  EXPECT(!sigaltstack(NULL, &found) && found.ss_sp == stack && found.ss_flags == 0);
  EXPECT(!sigprocmask(SIG_SETMASK, NULL, &mask) && sigismember(&mask, SIGSEGV));
  EXPECT(!P_reset(w) && total(w) == first);

  /* After a file has failed, the world can go on with another. */
  EXPECT(!P_reset(w) && !P_create_strands(w) && truncate("attached.nrrd", 1000) == 0);
  EXPECT(P_run(w, 0) == 0 && mentions(P_get_errors(w), "\"attached.nrrd\" shrank during the run"));
  EXPECT(!P_reset(w) && !P_input_set_by_name_img(w, "boxes.zarr") && total(w) == first);
  P_shutdown(w);
}
