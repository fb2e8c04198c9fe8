// Turns the arrays of diderot.h into the runtime's, and back.
#ifndef DD_MODULE_ARRAYS_H
#define DD_MODULE_ARRAYS_H

#include "core/outputs.h"
#include "module/diderot.h"

namespace dd {

// The result's last copy releases the given array, as does a failure.
Array borrowArray(const diderot_array &given);

// Collects an output in memory.
class ArrayReceiver final : public OutputReceiver {
 public:
  void receive(Part part, OutgoingArray &array) override;
  // Cannot fail. `lengths` is used only if the output has them.
  void handOver(diderot_array &values, diderot_array *lengths);

 private:
  struct Collected {
    ArrayHeader header;
    MemorySink samples;
  };

  static diderot_array handOver(Collected &collected);

  Collected values, lengths;
};

}  // namespace dd

#endif
