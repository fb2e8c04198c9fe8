// Opens, writes and reads a temporary file.
#include "core/spill-file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/budget.h"
#include "core/error.h"

namespace dd {

SpillFile::SpillFile(const char *folder) : folder(folder), descriptor(open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)) {
  if (descriptor >= 0) return;
  // Not every file system has files without names.
  Text name;
  descriptor = mkostemp(name.format("%s/.dbuild-XXXXXX", folder).string(), O_CLOEXEC);
  if (descriptor < 0) failToUse();
  unlink(name.string());
}

SpillFile::~SpillFile() { close(descriptor); }

void SpillFile::failToUse() const { fail("cannot keep the outputs in a temporary file in \"%s\": %s", folder, strerror(errno)); }

// The outputs' own files may be compressed, so only the temporary ones are sure to need the room.
void SpillFile::requireRoom(const char *folder, double bytes) {
  struct statvfs disk;
  if (statvfs(folder, &disk) != 0 || disk.f_blocks == 0) return;
  const double free = double(disk.f_bavail) * double(disk.f_frsize);
  if (bytes <= free) return;
  Text needed, found;
  fail("too many strands: their outputs need %s, and the disk of \"%s\" has %s free. Write them to a larger disk, or create fewer strands",
       addBytes(needed, bytes).string(), folder, addBytes(found, free).string());
}

void SpillFile::writeAt(Size offset, const void *bytes, Size count) {
  for (Size done = 0; done < count;) {
    const ssize_t written = pwrite(descriptor, static_cast<const char *>(bytes) + done, count - done, offset + done);
    if (written < 0 && errno != EINTR) failToUse();
    done += greater<ssize_t>(written, 0);
  }
  length = greater(length, offset + count);
}

void SpillFile::readAt(Size offset, char *to, Size count) const {
  for (Size done = 0; done < count;) {
    errno = EIO;
    const ssize_t got = pread(descriptor, to + done, count - done, offset + done);
    if (got <= 0 && errno != EINTR) failToUse();
    done += greater<ssize_t>(got, 0);
  }
}

void SpillFile::send(Size begin, Size end, Sink &sink, Size valueBytes) const {
  if (begin == end) return;
  List<char> piece(divideUp(256 << 10, valueBytes) * valueBytes);
  for (Size offset = begin; offset < end; offset += piece.size()) {
    const Size count = lesser(piece.size(), end - offset);
    readAt(offset, piece.data(), count);
    sink.write(piece.data(), count);
  }
}

}  // namespace dd
