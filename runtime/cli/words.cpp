// The syntax of values on a command line.
#include "cli/words.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "core/error.h"

namespace dd {

bool parseBool(const char *option, const char *word) {
  static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on", "f", "t", "n", "y", "0", "1"};
  for (const char *const &spelling : spellings) {
    if (strcasecmp(word, spelling) == 0) return (&spelling - spellings) % 2;
  }
  fail("%s needs true or false, not \"%s\"", option, word);
}

// Scripts written for diderotc's programs may rely on text after a number being ignored, as in an int given as 2.0.
// A decimal comma is never meant that way.
static void checkNumber(const char *option, const char *word, const char *end, const char *kind) {
  if (end == word) fail("%s needs %s, not \"%s\"", option, kind, word);
  if (end[0] == ',' && end[1] != 0) {
    fail("%s cannot take \"%s\": write decimals with a point, and components as separate words", option, word);
  }
  if (end[0] != 0 && isatty(STDERR_FILENO)) {
    fprintf(stderr, "Warning: %s needs %s, so \"%s\" is read as %.*s\n", option, kind, word, int(end - word), word);
  }
}

dd_i64 parseInt(const char *option, const char *word, int bytes) {
  char *end;
  errno = 0;
  dd_i64 value = strtol(word, &end, 10);
  if (errno == ERANGE || (bytes == 4 && value != dd_i32(value))) {
    fail("%s cannot take %s, which does not fit an int of %d bits", option, word, 8 * bytes);
  }
  checkNumber(option, word, end, "an integer");
  return value;
}

Size parseCount(const char *option, const char *word) {
  dd_i64 value = parseInt(option, word, sizeof value);
  if (value < 0) fail("%s cannot be negative", option);
  return Size(value);
}

double parseReal(const char *option, const char *word, int bytes) {
  char *end;
  double value = bytes == 8 ? strtod(word, &end) : strtof(word, &end);
  checkNumber(option, word, end, "a number");
  return value;
}

}  // namespace dd
