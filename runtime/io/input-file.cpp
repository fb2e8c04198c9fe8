// Opens a file, and reads ahead in it.
#include "io/input-file.h"

#include <errno.h>
#include <string.h>

#include "core/error.h"

namespace dd {

void OpenFile::reset(FILE *other) {
  if (stream && stream != stdin) fclose(stream);
  stream = other;
}

InputFile::InputFile(const char *path) : path(path) {
  file.stream = isStandardStream(path) ? stdin : fopen(path, "rbe");
  if (!file.stream) fail("%s", strerror(errno));
  List<char> bytes;
  Size count = readSome(bytes, sizeof first - 1);
  Size mark = count >= 3 && memcmp(bytes.data(), "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  memcpy(first, bytes.data() + mark, count - mark);
  unread(first, count - mark);
}

bool InputFile::startsWith(const char *magic) const { return strncmp(first, magic, strlen(magic)) == 0; }

bool InputFile::readLine(List<char> &text) {
  constexpr Size LongestLine = 64 << 20;
  Size begin = text.size();
  for (int next; (next = getc(file.stream)) != EOF;) {
    text.push(char(next));
    if (next == '\n') return true;
    if (text.size() - begin > LongestLine) fail("a line of its header is too long");
  }
  if (ferror(file.stream)) fail("%s", strerror(errno));
  return false;
}

Size InputFile::readSome(List<char> &bytes, Size count) {
  Size got = fread(bytes.extend(count), 1, count, file.stream);
  bytes.resize(bytes.size() - count + got);
  if (ferror(file.stream)) fail("%s", strerror(errno));
  return got;
}

void InputFile::unread(const char *bytes, Size count) {
  if (fseek(file.stream, -long(count), SEEK_CUR) == 0) return;
  // A pipe cannot seek, but glibc takes any amount back.
  while (count-- > 0) {
    if (ungetc(static_cast<unsigned char>(bytes[count]), file.stream) == EOF) fail("its header cannot be read again");
  }
}

}  // namespace dd
