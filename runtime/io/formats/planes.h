// An output arrives value by value, and several formats store each component apart. These regroup it in bounded memory.
#ifndef DD_IO_FORMATS_PLANES_H
#define DD_IO_FORMATS_PLANES_H

#include "io/formats.h"

namespace dd {

// How much of an outgoing array a writer may collect in memory.
Size mostHeldBytes(const ArrayHeader &header);

// Gives the first component of all values, then the second, and so on. It may have the array sent more than once.
void sendComponentByComponent(OutgoingArray &array, Sink &sink);

// Calls `use(context, samples, count)` with `length` whole values at a time, and with fewer at the end.
void sendSlabs(OutgoingArray &array, Size length, void (*use)(void *context, const char *samples, Size count),
               void *context);

template <class Use> void forEachSlab(OutgoingArray &array, Size length, Use use) {
  sendSlabs(
      array, length,
      [](void *context, const char *samples, Size count) { (*static_cast<Use *>(context))(samples, count); }, &use);
}

// Copies one component of `count` values into dense memory.
void copyComponent(const ArrayHeader &header, const char *values, Size component, Size count, char *to);

}  // namespace dd

#endif
