// Collects a run's outputs into arrays.
#include "core/results.h"

#include "core/outputs.h"

namespace dd {

class ResultCollector final : public OutputReceiver, Sink {
 public:
  explicit ResultCollector(Result &result) : result(result) {}

  void receive(Part part, OutgoingArray &array) override {
    Array &into = part == Part::Lengths ? result.lengths : result.values;
    into = Array::allocate(array.header);
    next = into.samples;
    array.send(*this);
  }

 private:
  void write(const void *bytes, Size count) override {
    if (count > 0) __builtin_memcpy(next, bytes, count);
    next += count;
  }

  Result &result;
  char *next = nullptr;
};

const ArrayHeader *referenceOf(Run &run) {
  for (const Input &input : run.program.inputs) {
    if (input.dimension == 3) return &run.createdGlobals().headerOf(input.offset / run.program.imageBytes);
  }
  return nullptr;
}

RunResults::RunResults(Run &run)
    : Results{{nullptr, 0}, run.createdGlobals().worldSpace(), referenceOf(run)}, owned(run.program.namedState.count) {
  outputs.items = owned.begin();
  for (const NamedState &state : run.program.namedState) {
    if (!state.output) continue;
    Result &result = owned[outputs.count++];
    result.name = state.name;
    ResultCollector collector(result);
    sendOutput(run, state, outputSet(run.program), collector);
  }
}

Size RunResults::numberOf(const NamedState &output) const {
  Size number = 0;
  while (outputs[number].name != output.name) number++;
  return number;
}

}  // namespace dd
