// A run's globals, with the sequences that global code has stored in them.
#ifndef DD_CORE_GLOBALS_H
#define DD_CORE_GLOBALS_H

#include "core/inputs.h"

namespace dd {

class Globals : NoCopy {
 public:
  // The inputs are complete, and must stay as they are for as long as the globals exist.
  Globals(Session &session, const Program &program, Inputs &inputs);
  ~Globals();

  char *bytes() const { return block.data(); }
  GlobalsView view() const { return {block.data(), images.data()}; }

  // Comes after global code has run, while its scratch memory is still there.
  void keepSequences();
  // Lets strands hold the present sequences without copying them.
  void fixSequences();

 private:
  dd_seq &sequenceAt(Size index) const { return *reinterpret_cast<dd_seq *>(&block[sequences[index].offset]); }

  const Span<const GlobalSequence> sequences;
  List<char> block;
  List<ResidentImage *> images;
  List<dd_seq> kept;   // for each of the sequences, the last value that was kept
  List<dd_seq> fixed;  // owned here until the run ends
};

}  // namespace dd

#endif
