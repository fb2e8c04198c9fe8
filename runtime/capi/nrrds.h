// The C API takes and gives arrays as Teem's Nrrd.
#ifndef DD_CAPI_NRRDS_H
#define DD_CAPI_NRRDS_H

#include "core/outputs.h"
#include "io/teem-arrays.h"

namespace dd {

// Borrows the samples. `name` is the variable's, for messages.
inline ArraySource sourceOfNrrd(const void *nrrd, const char *name) {
  try {
    return {nullptr, borrowNrrd(nrrd)};
  } catch (const Error &error) {
    fail("cannot load the array for \"%s\": %s", name, error.message);
  }
}

// `lengths` is used only for a dynamic output.
class NrrdReceiver final : public OutputReceiver {
 public:
  NrrdReceiver(void *lengths, void *data) : lengths(lengths), data(data) {}
  void receive(Part part, OutgoingArray &array) override { copyToNrrd(array, part == Part::Lengths ? lengths : data); }

 private:
  void *lengths, *data;
};

}  // namespace dd

#endif
