// Calls gyroid.diderot as a library, to find how much of the cube is solid at several thicknesses of the wall.

#include <stdio.h>
#include <stdlib.h>

#include "solid.h"

static double solid_share(float thickness) {
  Solid_world_t *world = Solid_new_world();
  Nrrd *depth = nrrdNew();
  if (!world) abort();
  bool failed = Solid_init_world(world) || Solid_input_set_thickness(world, thickness) || Solid_create_strands(world);
  if (!failed) Solid_run(world, 0);
  if (failed || Solid_output_get_depth(world, depth)) {
    fputs(Solid_get_errors(world), stderr);
    exit(1);
  }

  const float *samples = depth->data;
  size_t count = nrrdElementNumber(depth), inside = 0;
  for (size_t at = 0; at < count; at++) inside += samples[at] > 0;
  nrrdNuke(depth);
  Solid_shutdown(world);
  return (double)inside / (double)count;
}

int main(void) {
  for (int step = 1; step <= 4; step++) {
    float thickness = 0.015f * (float)step;
    printf("thickness %.3f: %4.1f%% solid\n", thickness, 100 * solid_share(thickness));
  }
  return 0;
}
