// Where samples and text go, piece by piece.
#ifndef DD_CORE_SINK_H
#define DD_CORE_SINK_H

#include "core/memory.h"

namespace dd {

// Memory in which a sink wants bytes to end up.
struct Room {
  char *address = nullptr;
  bool isOnDevice = false;
};

// Takes bytes in pieces, so that an output needs no whole copy. A piece holds whole values, and is valid for the call.
class Sink {
 public:
  virtual void write(const void *bytes, Size count) = 0;
  // In place of `write`: where the sender may put the next so many bytes itself. Null unless the sink is plain memory.
  virtual Room claim(Size) { return {}; }

 protected:
  ~Sink() = default;
};

// Collects what a sink is given.
class MemorySink final : public Sink {
 public:
  void write(const void *more, Size count) override { bytes.append(static_cast<const char *>(more), count); }

  List<char> bytes;
};

}  // namespace dd

#endif
