// The NRRD format's words for what an ArrayHeader holds.
#ifndef DD_IO_NRRD_HEADER_H
#define DD_IO_NRRD_HEADER_H

#include "core/array.h"
#include "core/text.h"

namespace dd {

// These take the names as Teem spells them.
SampleType typeNamed(const char *name);
AxisKind kindNamed(const char *name);
Space spaceNamed(const char *name);

// Adds the lines of a header, up to where the blank line or the name of a data file goes.
Text &addNrrdHeader(Text &text, const ArrayHeader &header, const char *encoding = "raw");

}  // namespace dd

#endif
