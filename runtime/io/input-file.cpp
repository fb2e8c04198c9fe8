// Opens a file, and reads ahead in it.
#include "io/input-file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"

namespace dd {

void OpenFile::reset(FILE *other) {
  if (stream && stream != stdin) fclose(stream);
  stream = other;
}

InputFile::InputFile(const char *path, bool isBare) : path(path) {
  if (!isBare && !isStandardStream(path) && isFolder(path)) return;
  file.stream = isStandardStream(path) ? stdin : fopen(path, "rbe");
  struct stat facts;
  if (!file.stream || fstat(fileno(file.stream), &facts) != 0) fail("%s", strerror(errno));
  isRegular = S_ISREG(facts.st_mode);
  bytes = facts.st_size;
  if (isBare) return;
  peek();
  if (!startsWith("\x1f\x8b\x08")) return;
  decompress();
  peek();
}

void InputFile::peek() {
  List<char> start;
  Size count = readSome(start, sizeof first - 1);
  Size mark = count >= 3 && memcmp(start.data(), "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  memset(first, 0, sizeof first);
  memcpy(first, start.data() + mark, count - mark);
  unread(first, count - mark);
}

void InputFile::checkStream() const {
  if (ferror(stream())) fail("%s", damage() ? damage() : strerror(errno));
}

bool InputFile::startsWith(const char *magic) const { return strncmp(first, magic, strlen(magic)) == 0; }

bool InputFile::readLine(List<char> &text) {
  constexpr Size LongestLine = 64 << 20;
  Size begin = text.size();
  for (int next; (next = getc(stream())) != EOF;) {
    text.push(char(next));
    if (next == '\n') return true;
    if (text.size() - begin > LongestLine) fail("a line of its header is too long");
  }
  checkStream();
  return false;
}

Size InputFile::readSome(List<char> &to, Size count) {
  Size got = fread(to.extend(count), 1, count, stream());
  to.resize(to.size() - count + got);
  checkStream();
  return got;
}

void InputFile::unread(const char *last, Size count) {
  if (isSeekable() && fseek(stream(), -long(count), SEEK_CUR) == 0) return;
  // A pipe cannot seek, but glibc takes any amount back.
  while (count-- > 0) {
    if (ungetc(static_cast<unsigned char>(last[count]), stream()) == EOF) fail("its header cannot be read again");
  }
}

void InputFile::decompress() {
  if (gzip) fail("it is compressed twice");
  gzip.reset(new GzipStream(file.stream));
}

void InputFile::finish() {
  for (List<char> rest; gzip && readSome(rest, 1 << 16) > 0;) rest.clear();
}

Size InputFile::mostBytes() const { return !isRegular ? ~Size(0) : gzip ? bytes * MostDeflateRatio : bytes; }

void InputFile::readAt(Size offset, void *to, Size count) const {
  for (Size done = 0; done < count;) {
    ssize_t got = pread(fileno(file.stream), static_cast<char *>(to) + done, count - done, offset + done);
    if (got == 0) fail("it is truncated: it ends before byte %lu", offset + count);
    if (got < 0 && errno != EINTR) fail("%s", strerror(errno));
    done += greater<ssize_t>(got, 0);
  }
}

void InputFile::readNext(void *to, Size count) {
  Size got = to ? fread(to, 1, count, stream()) : 0;
  while (!to && got < count && getc(stream()) != EOF) got++;
  checkStream();
  if (got < count) fail("it is truncated: it ends before all that its header promises");
}

}  // namespace dd
