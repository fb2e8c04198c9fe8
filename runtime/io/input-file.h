// A file that is open for reading. Its first bytes can be seen before a format's reader takes them, from a pipe too.
#ifndef DD_IO_INPUT_FILE_H
#define DD_IO_INPUT_FILE_H

#include "io/gzip.h"
#include "io/paths.h"

namespace dd {

struct OpenFile : NoCopy {
  ~OpenFile() { reset(nullptr); }
  void reset(FILE *other);

  FILE *stream = nullptr;
};

class InputFile {
 public:
  // "-" is standard input. A gzip file is decompressed and a UTF-8 byte order mark is skipped, unless the file
  // `isBare`: it holds only samples, which may begin with any bytes.
  explicit InputFile(const char *path, bool isBare = false);

  // Null for a folder.
  FILE *stream() const { return gzip ? gzip->stream() : file.stream; }
  // The first 132 bytes or more, followed by zeros.
  const char *start() const { return first; }
  bool startsWith(const char *magic) const;

  // Appends the next line with its end, and gives false if the file ends first.
  bool readLine(List<char> &text);
  // Appends up to `count` bytes, and gives how many.
  Size readSome(List<char> &to, Size count);
  // Makes these the next bytes to be read. They are the last that were.
  void unread(const char *last, Size count);

  // Makes all that follows be decompressed, from gzip's format or zlib's.
  void decompress();
  // Reads a compressed file to its end, where the checksum is.
  void finish();
  // What is wrong with a compressed file, if reading it has failed. A stream can only give an errno.
  const char *damage() const { return gzip ? gzip->damage() : nullptr; }

  // Whether it is a regular file that is not compressed. Only then are its `size` and `readAt` of use.
  bool isSeekable() const { return isRegular && !gzip; }
  Size size() const { return bytes; }
  // As many bytes as it could give at most.
  Size mostBytes() const;
  // Any thread may call it. Fails if the file ends first.
  void readAt(Size offset, void *to, Size count) const;
  // Reads the next bytes, or passes over them if `to` is null. Fails if the file ends first.
  void readNext(void *to, Size count);

  const char *const path;
  FileNames dataFiles;  // the other files that hold its samples, as its reader finds them
  // Of a folder: a file in it that its reader keeps open.
  Text memberPath;
  Owned<InputFile> member;

 private:
  void peek();
  void checkStream() const;

  OpenFile file;
  Owned<GzipStream> gzip;
  bool isRegular = false;
  Size bytes = 0;
  char first[136] = {};
};

}  // namespace dd

#endif
