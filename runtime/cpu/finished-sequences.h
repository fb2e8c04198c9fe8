// The sequences of stable strands, which never change again. They lie end to end in large pages: a block of the heap
// for each would cost a system call and a page fault every few strands. Free of standard headers.
#ifndef DD_CPU_FINISHED_SEQUENCES_H
#define DD_CPU_FINISHED_SEQUENCES_H

#include "core/sequences.h"

namespace dd {

class FinishedSequences : NoCopy {
 public:
  ~FinishedSequences();

  // Replaces the sequence by a fixed copy, which lasts as long as this does. A long one is left as it is.
  void take(dd_seq &sequence, int elementBytes);

 private:
  List<char *> chunks;
  char *top = nullptr;
  Size room = 0;
};

}  // namespace dd

#endif
