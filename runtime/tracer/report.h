// The tracer's two files: the settings that dbuild gives it, and the report that it gives back.
// Both are sequences of fields that end in a zero byte. src/engine/observation/ has the other side.
#pragma once

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>
#include <unordered_map>
#include <unordered_set>

namespace tracer {

using std::string;
using PathSet = std::unordered_set<string>;

// Paths are absolute and hold no links. The root folder is the empty string.
struct Settings {
  string report;
  // Holds the scratch folder, TMPDIR and HOME. The step may do as it likes there.
  string privateFolder;
  string home, userHome;
  // dbuild's cache. The step's HOME does not show it, and it is writable even if it lies in a read-only folder.
  string cache;
  // Files and folders that the step may not change.
  PathSet readOnly;
  // The links and copies in the scratch folder that stand for something outside it, with their names in the report.
  std::unordered_map<string, string> mounts;
};

inline string contentOf(const string &path, size_t limit) {
  string content;
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return content;
  char buffer[4096];
  for (ssize_t count; content.size() < limit && (count = read(file, buffer, sizeof buffer)) > 0;)
    content.append(buffer, count);
  close(file);
  return content;
}

inline Settings readSettings(const string &path) {
  const string text = contentOf(path, string::npos);
  size_t at = 0;
  auto next = [&] {
    string field = at < text.size() ? text.c_str() + at : "";
    at += field.size() + 1;
    return field;
  };
  Settings settings;
  for (string *field : {&settings.report, &settings.privateFolder, &settings.home, &settings.userHome, &settings.cache})
    *field = next();
  // The ranks of a cluster's job run on several nodes, which cannot safely append to one file.
  if (const char *rank = getenv("DBUILD_RANK")) settings.report += string(".") + rank;
  while (at < text.size()) {
    const string place = next(), mountName = next();
    if (mountName.empty()) settings.readOnly.insert(place == "/" ? "" : place);
    else settings.mounts[place] = mountName;
  }
  return settings;
}

class Report {
public:
  explicit Report(const string &path) : file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) {}

  // A record is kept only the first time, so `found` is what the step met when it first looked.
  void add(const char *tag, const string &name = "", const string &real = "", const string &found = "") {
    const string record = recordOf(tag, name, real);
    if (seen.insert(record).second) pending += record + found + '\0';
  }

  bool has(const char *tag, const string &name, const string &real) const { return seen.count(recordOf(tag, name, real)); }

  // A short write leaves the report without its last record, and dbuild then trusts none of it.
  void flush() {
    if (write(file, pending.data(), pending.size()) >= 0) pending.clear();
  }

private:
  int file;
  string pending;
  std::unordered_set<string> seen;

  static string recordOf(const char *tag, const string &name, const string &real) {
    return string(tag) + '\0' + name + '\0' + real + '\0';
  }
};

} // namespace tracer
