// For the formats in which samples follow one another in a file, as bytes or as words.
#ifndef DD_IO_STREAM_READER_H
#define DD_IO_STREAM_READER_H

#include <stdio.h>

#include "core/reader.h"

namespace dd {

class StreamReader : public SerialReader {
 public:
  void checkLength() override;

 protected:
  void read(char *to, Size count) override;
  // Gives the next word between blanks or commas, or "" at the end. It is valid until the next call.
  const char *nextWord();

  FILE *stream = nullptr;  // at the first sample
  bool isText = false, isBigEndian = MachineIsBigEndian;
  int wordsEndAt = EOF;  // a character after which the file holds no more samples
  Size done = 0;

 private:
  [[noreturn]] void failAsTruncated(Size found) const;

  char word[400];
};

}  // namespace dd

#endif
