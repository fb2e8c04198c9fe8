/* Sets an image in LPS before the one in RAS that the program declares first; then does so again, asking for LPS. */
#include "expect.h"
#include "places.h"

int main(void) {
  Nrrd *vectors = nrrdNew();
  EXPECT(!nrrdLoad(vectors, "lps.nrrd", NULL));
  for (int inLps = 0; inLps < 2; inLps++) {
    float sign = inLps ? 1 : -1, point[3] = {sign * 8.75f, sign * 20.5f, 31.5f};
    Places_world_t *w = Places_new_world();
    EXPECT(!Places_init_world(w) && !Places_input_set_p(w, point));
    EXPECT(!Places_input_set_vector(w, vectors) && !Places_input_set_by_name_first(w, "ras.nrrd"));
    EXPECT(Places_set_space(w, "up") && mentions(Places_get_errors(w), "RAS, LAS or LPS"));
    EXPECT(!Places_set_space(w, inLps ? "LPS" : NULL));
    EXPECT(!Places_create_strands(w) && Places_run(w, 0) == 1);
    EXPECT(((float *)vectors->data)[0] == 1);
    Places_shutdown(w);
  }
  nrrdNuke(vectors);
}
