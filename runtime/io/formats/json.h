// JSON files, parsed by json-c.
#ifndef DD_IO_FORMATS_JSON_H
#define DD_IO_FORMATS_JSON_H

#include "core/memory.h"

namespace dd {

// A value in a document. What is absent is null, and so are all its members.
class Json {
 public:
  explicit Json(void *value = nullptr) : value(value) {}

  explicit operator bool() const { return value; }
  Json operator[](const char *key) const;
  Json at(Size index) const;
  // Of a list; 0 for any other value.
  Size length() const;
  // A string's characters, or any other value as it is written. Null gives the fallback.
  const char *text(const char *fallback = "") const;
  bool is(const char *wanted) const { return __builtin_strcmp(text(), wanted) == 0; }
  // These fail if it is none. `subject` is for messages.
  double number(const char *subject) const;
  Size count(const char *subject) const;

 private:
  void *value;
};

class JsonFile : NoCopy {
 public:
  // The root is null if the file does not exist.
  explicit JsonFile(const char *path);
  ~JsonFile();

  Json root() const { return Json(value); }

 private:
  void *value = nullptr;
};

}  // namespace dd

#endif
