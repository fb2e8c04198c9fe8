/* Loads each module that is named, and says how that went. */
#include <stdio.h>

#include "diderot.h"

int main(int count, char **paths) {
  for (int i = 1; i < count; i++) {
    diderot_program *program;
    puts(diderot_program_load(paths[i], &program) == DIDEROT_OK ? "loaded" : diderot_error());
    diderot_program_release(program);
  }
}
