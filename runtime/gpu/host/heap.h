// The host's side of the heap of sequences: it adds its own, makes room, and collects garbage between launches.
#ifndef DD_GPU_HOST_HEAP_H
#define DD_GPU_HOST_HEAP_H

#include "gpu/host/store.h"

namespace dd {

class Heap : NoCopy {
 public:
  Heap(Bindings &bound, Store &store);

  // Copies elements from the host.
  dd_seq add(const void *elements, Size length, int elementBytes);
  // The same for many sequences, of which only the lengths are set. Their elements lie in a row; gives the end of that.
  const char *addAll(List<dd_seq> &sequences, const char *elements, int elementBytes);
  // Takes the used bytes of another heap in place of its own.
  void replace(const char *bytes, Size count);

  // Notes how much of the heap a launch has used.
  void account(const dd_report &report);

  // Whether enough has been taken since the last collection to pay for another.
  bool isDue() const;
  // Keeps only what the strands' state holds, so the globals' sequences must be added again.
  void collect(Size leastBytes);
  // Grows the heap if a collection has left little of it free.
  void leaveRoom();

  // Beyond this size, collecting more often is better than growing.
  bool isLarge() const { return bound.heap.size() >= comfortableBytes; }
  // The size to grow to after a launch has found the heap full. `wantedBytes` is what it asked for.
  Size largerSize(Size wantedBytes) const;
  // Makes room for paths of a usual length, since each time that the heap fills costs a collection and a launch.
  void expect(Size strands);
  void resize(Size bytes);

 private:
  Size claim(Size bytes);

  Bindings &bound;
  const Program &program = bound.program;
  Store &store;
  const Size comfortableBytes;
};

}  // namespace dd

#endif
