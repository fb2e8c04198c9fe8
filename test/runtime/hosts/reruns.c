/* One world of drift.diderot runs again and again: with new inputs, after a cancellation, and on other hardware. */
#include <pthread.h>
#include <unistd.h>

#include "drift.h"
#include "expect.h"

static float total(Diderot_world_t *w) {
  Nrrd *totals = nrrdNew();
  EXPECT(!Diderot_create_strands(w) && Diderot_run(w, 0) > 0 && !Diderot_output_get_total(w, totals));
  const float last = ((float *)totals->data)[255];
  nrrdNuke(totals);
  return last;
}

static void *cancel_soon(void *w) {
  usleep(100000);
  Diderot_cancel(w);
  return NULL;
}

int main(void) {
  Diderot_world_t *w = Diderot_new_world();
  EXPECT(Diderot_reset(w) && mentions(Diderot_get_errors(w), "before the world is initialized"));
  EXPECT(!Diderot_init_world(w) && !Diderot_input_set_by_name_line(w, "line.nrrd") && total(w) == 15);
  EXPECT(remove("line.nrrd") == 0);
  EXPECT(!Diderot_reset(w) && Diderot_num_strands(w) == 0 && !Diderot_input_set_gain(w, 2) && total(w) == 30);

  pthread_t thread;
  EXPECT(!Diderot_reset(w) && !Diderot_input_set_steps(w, -1) && !Diderot_create_strands(w));
  EXPECT(pthread_create(&thread, NULL, cancel_soon, w) == 0);
  EXPECT(Diderot_run(w, 0) == 0 && mentions(Diderot_get_errors(w), "the run was cancelled"));
  pthread_join(thread, NULL);

  EXPECT(!Diderot_reset(w) && !Diderot_input_set_steps(w, 8));
#if defined(DIDEROT_TARGET_PARALLEL)
  EXPECT(!Diderot_set_num_workers(w, 1));
#else
  EXPECT(!Diderot_set_device(w, "0"));
#endif
  EXPECT(total(w) == 60 && !Diderot_any_errors(w));
  Diderot_shutdown(w);
}
