// Reads the start of a file, and then lets Teem read it again.
#include "io/input-file.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "core/error.h"

namespace dd {

// Teem quotes a bad field in a buffer of 1024 bytes.
constexpr Size LongestField = 800;
// Of a file in no known format. Teem would keep the whole of a first line, even that of /dev/zero.
constexpr Size LongestLine = 64 << 20;

OpenFile::~OpenFile() {
  if (stream && stream != stdin) fclose(stream);
}

static bool startsWith(const char *text, Size length, const char *start) {
  return length >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

bool InputFile::isNrrd() const { return startsWith(head.data(), head.size(), "NRRD"); }

// Gives false at the end of the file.
bool InputFile::readLine() {
  Size start = head.size();
  for (int next; (next = getc(file.stream)) != EOF;) {
    head.push(char(next));
    if (next == '\n') return true;
    if (head.size() - start > LongestLine) fail("it is not in a known format");
  }
  if (ferror(file.stream)) fail("%s", strerror(errno));
  return false;
}

// Gives whether a blank line ends the header, so that samples may follow.
bool InputFile::readHeader() {
  for (int number = 1, start = 0;; number++, start = int(head.size())) {
    bool isWhole = number == 1 ? head[head.size() - 1] == '\n' : readLine();
    const char *line = head.data() + start;
    Size length = head.size() - start;
    const char *colon = static_cast<const char *>(memchr(line, ':', length));
    bool isFreeText = startsWith(line, length, "#") || startsWith(line, length, "content: ") ||
                      (colon && startsWith(colon, head.end() - colon, ":="));
    if (length > LongestField && !isFreeText) fail("line %d of its header is too long", number);
    if (!isWhole) return false;
    if (length == 1 || (length == 2 && line[0] == '\r')) return true;
  }
}

// A PNM header ends with the line of its third number after the magic one.
static void checkPnmHeader(const char *text, const char *end) {
  int numbers = 0;
  for (const char *line = text; text < end && numbers < 4; line = ++text) {
    for (; text < end && *text != '\n'; text++) {
      auto isDigit = [](char character) { return character >= '0' && character <= '9'; };
      numbers += *line != '#' && isDigit(*text) && (text == line || !isDigit(text[-1]));
    }
    bool isFreeText = *line == '#' && !startsWith(line, text - line, "# NRRD>");
    if (Size(text - line) > LongestField && !isFreeText) fail("a line of its header is too long");
  }
}

InputFile::InputFile(const char *path) {
  file.stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
  if (!file.stream) fail("%s", strerror(errno));
  readLine();
  if (startsWith(head.data(), head.size(), "\xef\xbb\xbf")) {
    memmove(head.data(), head.data() + 3, head.size() - 3);
    head.resize(head.size() - 3);
  }
  if (head.size() == 0) fail("it is empty");

  if (isNrrd() && readHeader()) {
    if (fseek(file.stream, -long(head.size()), SEEK_CUR) == 0) return;
    // A pipe cannot seek, but glibc takes any amount back.
    for (Size index = head.size(); index-- > 0;) {
      if (ungetc(static_cast<unsigned char>(head[index]), file.stream) == EOF) fail("its header cannot be read again");
    }
    return;
  }
  for (Size got = 1; got > 0;) {
    constexpr Size Piece = 65536;
    got = fread(head.extend(Piece), 1, Piece, file.stream);
    head.resize(head.size() - Piece + got);
  }
  if (ferror(file.stream)) fail("%s", strerror(errno));
  if (head[0] == 'P') checkPnmHeader(head.begin(), head.end());
  bool isBinary = head[0] == 'P' || head[0] == '\x89' || startsWith(head.data(), head.size(), "# vtk");
  if (!isBinary) {
    while (head.size() > 0 && isspace(static_cast<unsigned char>(head[head.size() - 1]))) head.resize(head.size() - 1);
    head.push('\n');
  }
  copy.stream = fmemopen(head.data(), head.size(), "rb");
  if (!copy.stream) fail("%s", strerror(errno));
}

}  // namespace dd
