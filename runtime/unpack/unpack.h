// `unpack FILE` writes the arrays in a file of any format to standard output, so that `dbuild test` needs no readers of
// its own. Each array is a line of JSON and then its samples. src/compare/parts.ts reads that.
#ifndef DD_UNPACK_UNPACK_H
#define DD_UNPACK_UNPACK_H

#include "io/formats.h"

namespace dd {

// `name` says which part of the file the array is. An array `isMixed` if some of its reals stand for integers.
void sendPart(const char *name, const Array &array, bool isMixed = false);

// A list of values that the caller keeps.
Array listOf(const void *samples, SampleType type, Size components, Size count, Space space = Space::None);
// Reads all samples as `type`, with the components first.
Array readWhole(Reader &reader, SampleType type);

void unpackTck(InputFile &file);
void unpackTrk(InputFile &file);
void unpackPly(InputFile &file);
void unpackVtp(InputFile &file);

}  // namespace dd

#endif
