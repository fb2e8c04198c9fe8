// Text: building it, a run's strings, and where `print` sends it. Numbers do not depend on the locale.
#ifndef DD_CORE_TEXT_H
#define DD_CORE_TEXT_H

#include <locale.h>
#include <stdio.h>

#include "core/memory.h"
#include "core/progress.h"
#include "core/description.h"

namespace dd {

// While one exists, this thread reads and writes numbers as the C locale does, whatever a host program has chosen.
class PlainLocale : NoCopy {
 public:
  PlainLocale();
  ~PlainLocale();

 private:
  locale_t previous;
};

class Text {
 public:
  Size size() const { return characters.size(); }
  // Does not end in a zero.
  const char *data() const { return characters.data(); }
  void clear() { characters.clear(); }
  void truncate(Size size) { characters.resize(size); }
  void swap(Text &other) { characters.swap(other.characters); }
  // Ends in a zero, and is valid until the text next changes.
  char *string();

  Text &add(const char *more, Size length);
  Text &add(const char *more);
  Text &format(const char *pattern, ...) __attribute__((format(printf, 2, 3)));

  // The formats of `print`.
  Text &addBool(bool value);
  Text &addInt(dd_i64 value);
  Text &addReal(double value, int realBytes);

 private:
  List<char> characters;
};

// A run's strings: the program's constants, then those of its inputs. No text stands twice.
class Strings : NoCopy {
 public:
  explicit Strings(Span<const char *const> constants);
  ~Strings();

  dd_string intern(const char *text);
  Size size() const { return texts.size(); }
  // The other has the same constants.
  void swap(Strings &other) { texts.swap(other.texts); }
  const char *operator[](dd_string index) const { return index < dd_string(texts.size()) ? texts[index] : ""; }

 private:
  List<char *> texts;
  Size constantCount;
};

// The destination of `print`. One thread at a time may use it.
class Printer : NoCopy {
 public:
  typedef bool (*Callback)(void *data, char *text);

  // The stream stays the caller's.
  void sendToStream(FILE *stream) { file = stream; }
  void sendToCallback(Callback callback, void *data);
  // The first text that reaches a terminal ends this line of progress, which would overwrite it.
  void takeTerminalFrom(Progress &progress);

  // Delivers the text and empties it.
  void print(Text &text);
  void flush();

 private:
  [[noreturn]] void failToWrite() const;

  FILE *file = stdout;
  bool unflushed = false;
  Progress *progress = nullptr;
  Callback callback = nullptr;
  void *callbackData = nullptr;
};

}  // namespace dd

#endif
