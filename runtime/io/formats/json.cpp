// Calls json-c.
#include "io/formats/json.h"

#include <unistd.h>

#include "core/error.h"
#include "io/formats/grid.h"
#include "io/libraries.h"

namespace dd {

DD_IMPORT(JsonC, json_tokener_parse, void *(const char *));
DD_IMPORT(JsonC, json_object_put, int(void *));
DD_IMPORT(JsonC, json_object_is_type, int(void *, int));
DD_IMPORT(JsonC, json_object_object_get_ex, int(void *, const char *, void **));
DD_IMPORT(JsonC, json_object_array_length, size_t(void *));
DD_IMPORT(JsonC, json_object_array_get_idx, void *(void *, size_t));
DD_IMPORT(JsonC, json_object_get_string, const char *(void *));

Json Json::operator[](const char *key) const {
  void *member = nullptr;
  if (value) json_object_object_get_ex(value, key, &member);
  return Json(member);
}

Json Json::at(Size index) const { return Json(index < length() ? json_object_array_get_idx(value, index) : nullptr); }

Size Json::length() const {
  enum { ArrayType = 5 };
  return value && json_object_is_type(value, ArrayType) ? json_object_array_length(value) : 0;
}

const char *Json::text(const char *fallback) const { return value ? json_object_get_string(value) : fallback; }

double Json::number(const char *subject) const {
  double result;
  readExactly(text(), &result, 1, subject);
  return result;
}

Size Json::count(const char *subject) const { return asCount(number(subject), subject); }

JsonFile::JsonFile(const char *path) {
  if (access(path, F_OK) != 0) return;
  InputFile file(path);
  List<char> text;
  while (file.stream() && file.readSome(text, 1 << 16) > 0) continue;
  text.push(0);
  if (!(value = json_tokener_parse(text.data()))) fail("\"%s\" is truncated, or not JSON", path);
}

JsonFile::~JsonFile() {
  if (value) json_object_put(value);
}

}  // namespace dd
