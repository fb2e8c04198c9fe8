// Reads samples from a stream, and notices when they run out.
#include "io/stream-reader.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "core/error.h"
#include "io/numbers.h"

namespace dd {

void StreamReader::failAsTruncated(Size found) const {
  if (ferror(stream)) fail("%s", strerror(errno));
  fail("it is truncated: it has %lu of the %lu values that its header promises", found, header.count());
}

void StreamReader::checkLength() {
  struct stat facts;
  long at = ftell(stream);
  if (isText || at < 0 || fstat(fileno(stream), &facts) != 0 || !S_ISREG(facts.st_mode)) return;
  Size found = greater<dd_i64>(facts.st_size - at, 0) / bytesOf(header.type);
  if (found < header.count()) failAsTruncated(found);
}

const char *StreamReader::nextWord() {
  auto separates = [](int character) {
    return character == ' ' || character == ',' || (character >= '\t' && character <= '\r');
  };
  int next;
  while (separates(next = getc_unlocked(stream))) continue;
  Size length = 0;
  for (; next != EOF && next != wordsEndAt && !separates(next); next = getc_unlocked(stream)) {
    if (length == sizeof word - 1) fail("it has a word of more than %lu characters, which is not a number", length);
    word[length++] = next == 0 ? '?' : char(next);
  }
  word[length] = 0;
  if (next != EOF) ungetc(next, stream);
  return word;
}

void StreamReader::read(char *to, Size count) {
  int bytes = bytesOf(header.type);
  if (!isText) {
    Size got = fread(to, bytes, count, stream);
    if (got < count) failAsTruncated(done + got);
    if (isBigEndian != MachineIsBigEndian) swapBytes(to, header.type, count);
  }
  for (Size index = 0; isText && index < count; index++) {
    if (!*nextWord()) failAsTruncated(done + index);
    // The header declares the type, so a value too small for it is 0, as it would be in the binary form of the file.
    Parsed result = parseNumber(word, header.type, to + index * bytes);
    if (result == Parsed::Whole || result == Parsed::TooSmall) continue;
    fail("its value %lu is \"%.40s\", which %s", done + index + 1, word, explain(result, header.type));
  }
  done += count;
}

}  // namespace dd
