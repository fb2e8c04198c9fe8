// Parses and prints numbers, whatever the locale.
#include "io/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

namespace dd {

static Parsed parseReal(const char *word, SampleType type, void *to) {
  PlainLocale plain;
  char *end;
  errno = 0;
  double value = type == SampleType::Float64 ? strtod(word, &end) : strtof(word, &end);
  bool outOfRange = errno == ERANGE;
  if (end == word || *end != 0) return Parsed::NotNumber;
  convertSamples(reinterpret_cast<char *>(&value), SampleType::Float64, static_cast<char *>(to), type, 1);
  if (outOfRange && __builtin_isinf(value)) return Parsed::TooLarge;
  return outOfRange && value == 0 ? Parsed::TooSmall : Parsed::Whole;
}

static bool isDigit(char character) { return character >= '0' && character <= '9'; }

// Takes a valid decimal number without its sign. No real type is involved, so every digit counts.
static Parsed parseDecimal(const char *digits, WideInt &value) {
  constexpr long FarAway = 1L << 40;
  const char *end = digits + strcspn(digits, "eE");
  long exponent = *end ? greater(-FarAway, lesser(strtol(end + 1, nullptr, 10), FarAway)) : 0;
  long wholeDigits = long(strspn(digits, "0123456789")) + exponent;
  for (; digits < end || (wholeDigits > 0 && value != 0); digits += digits < end) {
    if (*digits == '.') continue;
    int digit = digits < end ? *digits - '0' : 0;
    if (wholeDigits-- > 0) value = 10 * value + digit;
    else if (digit != 0) return Parsed::Fraction;
    if (value >> 64) return Parsed::TooLarge;
  }
  return Parsed::Whole;
}

static Parsed parseInteger(const char *word, SampleType type, void *to) {
  double real;
  if (parseReal(word, SampleType::Float64, &real) == Parsed::NotNumber) return Parsed::NotNumber;
  const char *digits = word + strspn(word, " \t\n\v\f\r+-");
  if (!isDigit(*digits) && *digits != '.') return Parsed::Fraction;
  WideInt value = 0;
  if (digits[0] == '0' && (digits[1] | 0x20) == 'x') {
    char *end;
    errno = 0;
    value = strtoul(digits, &end, 16);
    if (*end != 0) return Parsed::Fraction;
    if (errno == ERANGE) return Parsed::TooLarge;
  } else if (Parsed result = parseDecimal(digits, value); result != Parsed::Whole) {
    return result;
  }
  return storeInteger(to, type, real < 0 ? -value : value) ? Parsed::Whole : Parsed::TooLarge;
}

Parsed parseNumber(const char *word, SampleType type, void *to) {
  if (type != SampleType::Bool) return isReal(type) ? parseReal(word, type, to) : parseInteger(word, type, to);
  double value = strcasecmp(word, "true") == 0;
  Parsed result =
      value || strcasecmp(word, "false") == 0 ? Parsed::Whole : parseReal(word, SampleType::Float64, &value);
  *static_cast<dd_bool *>(to) = value != 0;
  return result;
}

const char *explain(Parsed problem, SampleType type) {
  if (problem == Parsed::NotNumber) return "is not a number";
  if (problem == Parsed::Fraction) return "is not a whole number";
  bool isLarge = problem == Parsed::TooLarge;
  switch (type) {
    case SampleType::Float32:
      return isLarge ? "is too large for a real of 32 bits" : "is too small for a real of 32 bits";
    case SampleType::Int32: return "does not fit an int of 32 bits";
    case SampleType::Int64: return "does not fit an int of 64 bits";
    case SampleType::Bool:
    case SampleType::Float64:
      return isLarge ? "is too large for a real of 64 bits" : "is too small for a real of 64 bits";
    default: return "does not fit the type of the samples";
  }
}

void addNumber(Text &text, const void *sample, SampleType type) {
  union {
    dd_i64 integer;
    dd_u64 natural;
    double real;
  } value;
  SampleType wide = isReal(type) ? SampleType::Float64 : type == SampleType::UInt64 ? type : SampleType::Int64;
  convertSamples(static_cast<const char *>(sample), type, reinterpret_cast<char *>(&value), wide, 1);
  if (wide == SampleType::Int64) return void(text.addInt(value.integer));
  if (wide == SampleType::UInt64) return void(text.format("%lu", value.natural));
  if (value.real != value.real) return void(text.add("nan"));

  PlainLocale plain;
  bool single = type == SampleType::Float32;
  char digits[32];
  for (int precision = single ? 6 : 15; precision <= 17; precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, value.real);
    if ((single ? strtof(digits, nullptr) : strtod(digits, nullptr)) == value.real) break;
  }
  text.add(digits);
}

}  // namespace dd
