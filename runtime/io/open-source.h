// A file or an array with its format's reader.
#ifndef DD_IO_OPEN_SOURCE_H
#define DD_IO_OPEN_SOURCE_H

#include "core/file-stamps.h"
#include "core/image-layout.h"
#include "io/formats.h"
#include "io/load.h"

namespace dd {

class OpenSource : NoCopy {
 public:
  // `what` and `name`, which may be null, are for messages.
  OpenSource(const ArraySource &source, Wanted wanted, const char *what, const char *name);

  // Adds the names of all files that hold it.
  void listFiles(FileNames &names) const;
  // Says what was being loaded, and why that failed.
  [[noreturn]] void failToLoad(const char *cause) const;

 private:
  Text subject, path;

 public:
  FileStamps stamps;      // begun, if it is a file
  Owned<InputFile> file;  // null for an array
  Owned<Reader> reader;
};

// Gives an image in Memory::Paged, which takes the source. Its reader has offered regions.
Array pageImage(Owned<OpenSource> &source, const ImageLayout &layout);

}  // namespace dd

#endif
