// Formats numbers and delivers printed text.
#include "core/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"

namespace dd {

PlainLocale::PlainLocale() {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  previous = uselocale(plain);
}

PlainLocale::~PlainLocale() { uselocale(previous); }

char *Text::string() {
  characters.push(0);
  characters.resize(characters.size() - 1);
  return characters.data();
}

Text &Text::add(const char *more, Size length) {
  characters.append(more, length);
  return *this;
}

Text &Text::add(const char *more) { return add(more, strlen(more)); }

Text &Text::format(const char *pattern, ...) {
  PlainLocale plain;
  Size start = size();
  for (Size room = 64;;) {
    characters.resize(start + room);
    va_list arguments;
    va_start(arguments, pattern);
    Size length = greater(0, vsnprintf(&characters[start], room, pattern, arguments));
    va_end(arguments);
    characters.resize(start + lesser(length, room));
    if (length < room) return *this;
    room = length + 1;
  }
}

Text &Text::addBool(bool value) { return add(value ? "true" : "false"); }

Text &Text::addInt(dd_i64 value) { return format("%ld", value); }

Text &Text::addReal(double value, int realBytes) {
  // C would show the sign of a NaN, which differs between processors.
  return value != value ? add("nan") : format("%.*g", realBytes == 8 ? 17 : 9, value);
}

Strings::Strings(Span<const char *const> constants) : constantCount(constants.count) {
  for (const char *text : constants) texts.push(const_cast<char *>(text));
}

Strings::~Strings() {
  for (Size index = constantCount; index < texts.size(); index++) free(texts[index]);
}

dd_string Strings::intern(const char *text) {
  for (Size index = 0; index < texts.size(); index++) {
    if (strcmp(texts[index], text) == 0) return dd_string(index);
  }
  List<char> copy;
  copy.append(text, strlen(text) + 1);
  texts.push(copy.data());
  copy.release();
  return dd_string(texts.size() - 1);
}

void Printer::sendToCallback(Callback to, void *data) {
  callback = to;
  callbackData = data;
}

void Printer::takeTerminalFrom(Progress &line) {
  if (isatty(fileno(file))) progress = &line;
}

void Printer::print(Text &text) {
  if (text.size() == 0) return;
  if (progress) progress->end();
  if (callback) {
    callback(callbackData, text.string());
  } else {
    unflushed = true;
    if (fwrite(text.string(), 1, text.size(), file) != text.size()) failToWrite();
  }
  text.clear();
}

void Printer::flush() {
  if (!unflushed) return;
  unflushed = false;
  if (fflush(file) != 0) failToWrite();
}

void Printer::failToWrite() const { fail("cannot write the printed text: %s", strerror(errno)); }

}  // namespace dd
