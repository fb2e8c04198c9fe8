/* Reads and sets the strands of cells.diderot between steps. */
#include "cells.h"
#include "expect.h"

static int statusOf(Diderot_world_t *w, uint32_t strand) {
  int status;
  EXPECT(!Diderot_strand_status(w, strand, &status));
  return status;
}

int main(void) {
  Diderot_world_t *w = Diderot_new_world();
  EXPECT(!Diderot_init_world(w) && !Diderot_create_strands(w));
  float pos, unread[2];
  char *name;
  int status, given[] = {8, 9};
  Nrrd *history = nrrdNew(), *wrapped = nrrdNew();
  EXPECT(!Diderot_state_get_history(w, 3, history) && history->dim == 0);
  EXPECT(Diderot_strand_status(w, 4, &status) && mentions(Diderot_get_errors(w), "no strand 4"));

  EXPECT(Diderot_run(w, 1) == 1 && Diderot_num_created_strands(w) == 5);
  EXPECT(statusOf(w, 0) == Diderot_ACTIVE && statusOf(w, 1) == Diderot_DEAD && statusOf(w, 2) == Diderot_STABLE);
  EXPECT(Diderot_state_get_pos(w, 1, &pos) && mentions(Diderot_get_errors(w), "strand 1 is dead"));
  EXPECT(!Diderot_state_get_pos(w, 4, &pos) && pos == 4);
  EXPECT(!Diderot_state_get_unread(w, 2, unread) && unread[0] == 2 && unread[1] == 7);
  EXPECT(!Diderot_state_get_history(w, 3, history) && history->axis[0].size == 1 && *(int *)history->data == 3);

  nrrdWrap_va(wrapped, given, nrrdTypeInt, 1, (size_t)2);
  EXPECT(!Diderot_state_set_history(w, 3, wrapped) && !Diderot_state_set_name(w, 3, "renamed"));
  EXPECT(!Diderot_state_set_pos(w, 2, 50));
  EXPECT(!Diderot_state_get_name(w, 3, &name) && strcmp(name, "renamed") == 0);
  EXPECT(Diderot_run(w, 1) == 1);
  nrrdNix(wrapped);
  nrrdNuke(history);
  Diderot_shutdown(w);
}
