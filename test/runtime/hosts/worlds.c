/* Two libraries in one host, with several worlds that run at once. One of those fails. */
#include <pthread.h>

#include "echo.h"
#include "expect.h"
#include "orbits.h"

typedef struct {
  int rows, divisor;
  int64_t last;
} Job;

static void *run(void *data) {
  Job *job = (Job *)data;
  Orbits_world_t *w = Orbits_new_world();
  Nrrd *steps = nrrdNew();
  EXPECT(!Orbits_init_world(w) && !Orbits_input_set_rows(w, job->rows) && !Orbits_input_set_columns(w, 100));
  EXPECT(!Orbits_input_set_divisor(w, job->divisor) && !Orbits_create_strands(w));
  while (Orbits_run(w, 50) > 0) continue;
  if (job->divisor == 0) {
    EXPECT(mentions(Orbits_get_errors(w), "integer division by zero in the update method"));
    EXPECT(Orbits_output_get_steps(w, steps) && mentions(Orbits_get_errors(w), "an earlier error"));
  } else {
    EXPECT(!Orbits_output_get_steps(w, steps) && steps->type == nrrdTypeLLong);
    job->last = ((int64_t *)steps->data)[100 * job->rows - 1];
  }
  nrrdNuke(steps);
  Orbits_shutdown(w);
  return NULL;
}

int main(void) {
  Job jobs[] = {{1, 1, 0}, {10, 1, 0}, {10, 0, 0}, {100, 1, 0}};
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, run, &jobs[i]);
  Echo_world_t *echo = Echo_new_world();
  EXPECT(!Echo_init_world(echo) && !Echo_create_strands(echo) && Echo_run(echo, 0) == 4);
  Echo_shutdown(echo);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  printf("%d %d %d\n", (int)jobs[0].last, (int)jobs[1].last, (int)jobs[3].last);
}
