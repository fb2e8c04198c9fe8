// A run's outputs and snapshots, as arrays that stream from the strands.
#ifndef DD_CORE_OUTPUTS_H
#define DD_CORE_OUTPUTS_H

#include "core/run.h"
#include "io/formats.h"

namespace dd {

// The strands of an output. A snapshot has all living ones.
inline int outputSet(const Description &program) { return program.grid ? DD_SET_ALL : DD_SET_STABLE; }

// The header of an output that is not dynamic, as far as it is known before the run: its strand axes have the size 1.
ArrayHeader outlineOf(const Description &program, const NamedState &output);

// An output is one array of Values. A dynamic sequence is two: each strand's offset and length, then all elements.
enum class Part { Values, Lengths, Elements };

class OutputReceiver {
 public:
  virtual void receive(Part part, OutgoingArray &array) = 0;

 protected:
  ~OutputReceiver() = default;
};

// The receiver must have the Lengths sent, since that counts the Elements.
void sendOutput(Run &run, const NamedState &output, int set, OutputReceiver &receiver);
// Sends the elements of one sequence.
void sendElements(const Description &program, const DataType &type, const List<char> &elements,
                  OutputReceiver &receiver);

}  // namespace dd

#endif
