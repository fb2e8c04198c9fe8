// Drives the library of programs/sprouts.diderot, built with --snapshot and --debugger, on a device: two worlds at once,
// the choice of a device, snapshots, and reading and setting state. It prints "ok", or the first thing that is wrong.
#include <stdio.h>
#include <stdlib.h>

#include "sprouts.h"

#define EXPECT(condition)                                \
  if (!(condition)) {                                    \
    printf("line %d: not %s\n", __LINE__, #condition);   \
    exit(1);                                             \
  }

static bool collect(void *text, char *more) {
  strcat(text, more);
  return false;
}

static bool holds(const Nrrd *array, const int *values, size_t count) {
  return nrrdElementNumber(array) == count && memcmp(array->data, values, count * sizeof(int)) == 0;
}

static Diderot_world_t *begin(int count, char *text) {
  Diderot_world_t *world = Diderot_new_world();
  EXPECT(world && !Diderot_init_world(world) && !Diderot_input_set_count(world, count));
  EXPECT(!Diderot_set_printer_cb(world, collect, text));
  return world;
}

static void refusesAnUnknownDevice(void) {
  Diderot_world_t *world = Diderot_new_world();
  EXPECT(!Diderot_init_world(world) && !Diderot_set_device(world, "abacus") && Diderot_create_strands(world));
  char *errors = Diderot_get_errors(world);
  EXPECT(strstr(errors, "no device matches \"abacus\""));
  free(errors);
  Diderot_shutdown(world);
}

int main(void) {
  char first_text[100] = "", second_text[100] = "";
  Diderot_world_t *first = begin(5, first_text), *second = begin(100000, second_text);
  Nrrd *steps = nrrdNew(), *lengths = nrrdNew(), *data = nrrdNew();
  int strides[] = {10, 20}, value, status;

  char *devices = Diderot_list_devices(first);
  EXPECT(devices && strstr(devices, "the default"));
  free(devices);
  refusesAnUnknownDevice();

  nrrdWrap_va(steps, strides, nrrdTypeInt, 1, (size_t)2);
  EXPECT(!Diderot_input_set_steps(first, steps));
  EXPECT(!Diderot_create_strands(first) && !Diderot_create_strands(second));
  EXPECT(!Diderot_snapshot_height(first, data) && holds(data, (int[]){0, 1, 2, 3, 4}, 5));

  EXPECT(Diderot_run(first, 1) == 1 && Diderot_run(second, 0) == 3);
  EXPECT(Diderot_num_active_strands(first) == 3 && Diderot_num_stable_strands(second) == 50000);
  EXPECT(!Diderot_strand_status(first, 3, &status) && status == Diderot_DEAD);
  EXPECT(!Diderot_state_get_height(first, 4, &value) && value == 14);
  EXPECT(!Diderot_state_get_rings(first, 2, data) && holds(data, (int[]){12}, 1));
  EXPECT(!Diderot_state_set_height(first, 2, 500) && !Diderot_state_set_rings(first, 4, steps));

  EXPECT(Diderot_run(first, 0) == 2 && Diderot_run(first, 0) == 0);
  EXPECT(!Diderot_output_get_height(first, data) && holds(data, (int[]){40, 530, 24}, 3));
  EXPECT(!Diderot_output_get_rings(first, lengths, data));
  EXPECT(holds(lengths, (int[]){0, 3, 3, 3, 6, 3}, 6) && holds(data, (int[]){10, 30, 40, 12, 520, 530, 10, 20, 24}, 9));
  EXPECT(strcmp(first_text, "10;30;40;") == 0 && strcmp(second_text, "1;2;3;") == 0);

  Diderot_shutdown(first);
  EXPECT(!Diderot_output_get_height(second, data) && ((int *)data->data)[49999] == 100001);
  Diderot_shutdown(second);
  nrrdNix(steps);
  nrrdNuke(lengths);
  nrrdNuke(data);
  puts("ok");
  return 0;
}
