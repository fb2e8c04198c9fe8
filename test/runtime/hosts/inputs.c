/* Sets and gets every kind of input and output of echo.diderot, in whatever locale the environment names. */
#include <locale.h>

#include "echo.h"
#include "expect.h"

static bool collect(void *text, char *more) {
  strcat((char *)text, more);
  return false;
}

int main(void) {
  setlocale(LC_ALL, "");
  Echo_world_t *w = Echo_new_world();
  EXPECT(Echo_create_strands(w) && Echo_any_errors(w));
  EXPECT(mentions(Echo_get_errors(w), "before the world is initialized") && !Echo_any_errors(w));
  EXPECT(!Echo_init_world(w));
  EXPECT(Echo_init_world(w) && mentions(Echo_get_errors(w), "after the world is initialized"));
  EXPECT(Echo_run(w, 0) == 0 && mentions(Echo_get_errors(w), "before the strands are created"));

  char printed[256] = "", label[] = "given", *text;
  float level, turn[4] = {1, 2, 3, 4}, ends[2][2];
  void *array = w;
  EXPECT(strcmp(Echo_input_desc_flag, "a \"switch\" with 100% ?\?/ effect") == 0);
  Echo_input_get_level_prime(w, &level);
  Echo_input_get_ends(w, ends);
  Echo_input_get_line(w, &array);
  EXPECT(level == 0.1f && ends[1][0] == 3 && array == NULL);
  EXPECT(Echo_input_get_size_points(w) == 1 && Echo_input_get_size_line(w) == 4);
  ends[0][1] = 0.5f;
  EXPECT(!Echo_input_set_flag(w, true) && !Echo_input_set_count(w, 2) && !Echo_input_set_level_prime(w, 1.5f));
  EXPECT(!Echo_input_set_label(w, label) && !Echo_input_set_turn(w, turn) && !Echo_input_set_ends(w, ends));
  label[0] = 'X';
  Echo_input_get_label(w, &text);
  EXPECT(strcmp(text, "given") == 0 && Echo_input_get_size_label(w) == 5);

  short samples[4] = {10, 20, 40, 80};
  Nrrd *line = nrrdNew();
  nrrdWrap_va(line, samples, nrrdTypeShort, 1, (size_t)4);
  line->axis[0].spacing = 0.75;
  EXPECT(Echo_input_set_points(w, line) && mentions(Echo_get_errors(w), "vec2[] needs 2 x N"));
  EXPECT(!Echo_input_set_line(w, line));
  samples[2] = 0;
  nrrdNix(line);
  EXPECT(Echo_input_set_by_name_line(w, "absent.nrrd") && mentions(Echo_get_errors(w), "absent.nrrd"));
  EXPECT(!Echo_input_set_by_name_points(w, "points.txt"));

  EXPECT(!Echo_set_printer_cb(w, collect, printed));
  EXPECT(Echo_set_num_workers(w, 100000) && Echo_get_num_workers(w) == Echo_get_num_cores(w));
  EXPECT(!Echo_set_num_workers(w, 1) && Echo_get_num_workers(w) == 1);
  EXPECT(!Echo_create_strands(w) && Echo_num_active_strands(w) == 4);
  EXPECT(Echo_input_set_count(w, 5) && mentions(Echo_get_errors(w), "after the strands are created"));

  Nrrd *lengths = nrrdNew(), *data = nrrdNew();
  EXPECT(!Echo_snapshot_trail(w, lengths, data) && lengths->dim == 3 && data->dim == 0);
  EXPECT(Echo_run(w, 2) == 2 && Echo_num_stable_strands(w) == 3 && Echo_num_strands(w) == 4);
  EXPECT(strcmp(printed, "true 2 1.5 given [[1,2],[3,4]] {[1,0.5],[3,4]} {[0.5,1],[2,3.25]} 40\n") == 0);
  EXPECT(Echo_run(w, 0) == 1 && Echo_run(w, 0) == 0);

  const int spans[] = {0, 0, 0, 1, 1, 1, 2, 2}, elements[] = {1, 10, 11, 11};
  EXPECT(!Echo_output_get_trail(w, lengths, data) && data->axis[0].size == 4);
  EXPECT(memcmp(lengths->data, spans, sizeof spans) == 0 && memcmp(data->data, elements, sizeof elements) == 0);
  EXPECT(!Echo_output_get_colour(w, data) && data->dim == 3 && data->axis[0].kind == nrrdKind3Vector);
  EXPECT(!Echo_any_errors(w));
  Echo_shutdown(w);
  EXPECT(((float *)data->data)[10] == 0.5f);
  nrrdNuke(lengths);
  nrrdNuke(data);
  printf("%.1f\n", 0.5);
}
