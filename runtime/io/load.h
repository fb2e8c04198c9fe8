// Turns arrays into images and sequences.
#ifndef DD_IO_LOAD_H
#define DD_IO_LOAD_H

#include "core/sequences.h"
#include "core/table.h"

namespace dd {

// A file, or else a host program's Nrrd.
struct ArrayOrigin {
  const char *path;
  const void *nrrd;
};

// Fills the dd_image at `image` and gives its samples to `samples`. A failure changes neither.
void loadImage(ArrayOrigin origin, const Input &input, char *image, List<char> &samples);

// Gives an owned sequence. `name` is the variable's, for messages, and may be null.
dd_seq loadSequence(ArrayOrigin origin, const DataType &type, const char *name);
// Appends the elements of a host program's Nrrd. Here and above, a Nrrd of dimension 0 is the empty sequence.
void loadElements(const void *nrrd, const DataType &type, const char *name, List<char> &elements);

}  // namespace dd

#endif
