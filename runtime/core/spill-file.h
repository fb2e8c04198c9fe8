// A temporary file without a name, for results that memory cannot hold. It is gone when the process ends in any way.
#ifndef DD_CORE_SPILL_FILE_H
#define DD_CORE_SPILL_FILE_H

#include "core/sink.h"

namespace dd {

class SpillFile : NoCopy {
 public:
  // The folder's name outlives it.
  explicit SpillFile(const char *folder);
  ~SpillFile();

  // Fails unless the folder's disk has room for outputs of so many bytes.
  static void requireRoom(const char *folder, double bytes);

  void writeAt(Size offset, const void *bytes, Size count);
  // Several threads may call it at once.
  void readAt(Size offset, char *to, Size count) const;
  Size size() const { return length; }
  // Gives the bytes from `begin` up to `end`, in pieces of whole values.
  void send(Size begin, Size end, Sink &sink, Size valueBytes) const;

 private:
  [[noreturn]] void failToUse() const;

  const char *folder;
  int descriptor;
  Size length = 0;
};

}  // namespace dd

#endif
