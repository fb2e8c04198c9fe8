// The syntax of values on a command line.
#include "cli/words.h"

#include <string.h>

#include "core/error.h"
#include "io/numbers.h"

namespace dd {

bool parseBool(const char *option, const char *word) {
  static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on", "f", "t", "n", "y", "0", "1"};
  for (const char *const &spelling : spellings) {
    if (strcasecmp(word, spelling) == 0) return (&spelling - spellings) % 2;
  }
  fail("%s needs true or false, not \"%s\"", option, word);
}

// Blanks around a number come from scripts: from `wc`, or from a line that ends in CR LF.
template <class T> static T parseAs(SampleType type, const char *option, const char *word) {
  Size length = strlen(word);
  while (length > 0 && strchr(" \t\r\n", word[length - 1])) length--;
  T value;
  Parsed result = parseNumber(Text().add(word, length).string(), type, &value);
  if (result == Parsed::Whole) return value;
  if (strchr(word, ',')) {
    fail("%s cannot take \"%s\": write decimals with a point, and components as separate words", option, word);
  }
  if (result == Parsed::NotNumber || result == Parsed::Fraction) {
    fail("%s needs %s, not \"%s\"", option, isReal(type) ? "a number" : "an integer", word);
  }
  fail("%s cannot take %s, which %s", option, word, explain(result, type));
}

dd_i64 parseInt(const char *option, const char *word, int bytes) {
  return bytes == 8 ? parseAs<dd_i64>(SampleType::Int64, option, word)
                    : parseAs<dd_i32>(SampleType::Int32, option, word);
}

Size parseCount(const char *option, const char *word) {
  dd_i64 value = parseInt(option, word, sizeof value);
  if (value < 0) fail("%s cannot be negative", option);
  return Size(value);
}

double parseReal(const char *option, const char *word, int bytes) {
  if (bytes == 8) return parseAs<double>(SampleType::Float64, option, word);
  return parseAs<float>(SampleType::Float32, option, word);
}

}  // namespace dd
