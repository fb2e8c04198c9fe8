// Teem's arrays, for code that does not include Teem. `nrrd` points to a Nrrd.
#ifndef DD_IO_TEEM_ARRAYS_H
#define DD_IO_TEEM_ARRAYS_H

#include "io/formats.h"

namespace dd {

ArrayHeader headerOfNrrd(const void *nrrd);
// Borrows the samples. A Nrrd of dimension 0 gives no array.
Array borrowNrrd(const void *nrrd);
// Fills a Nrrd, which then owns a copy of the samples. One without samples has the dimension 0.
void copyToNrrd(OutgoingArray &array, void *nrrd);

// Teem keeps a table's spacings, bounds and kinds in the comments above it, as "# spacings: 2 2". Applies those.
void applyTeemComments(const char *comments, ArrayHeader &table);
// Writes 8-bit pixels.
void encodePng(const ArrayHeader &header, const unsigned char *pixels, FILE *stream);

}  // namespace dd

#endif
