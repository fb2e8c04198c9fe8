// The clock, the Chrome trace and the line of progress.
#include "core/log.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"
#include "io/output-file.h"

namespace dd {

double now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
}

void Log::record(const char *name, int lane, double start, double end) {
  Locked locked(mutex);
  // Destructors call this, so an event that finds no memory is dropped.
  try {
    events.push({name, lane, start, end});
  } catch (const Error &) {
  }
}

void Log::write(const char *path) {
  Locked locked(mutex);
  OutputFile file(path);
  Text text;
  text.add(R"({"displayTimeUnit":"ms","traceEvents":[)");
  for (const Event &event : events) {
    text.add(&event == events.begin() ? "\n" : ",\n");
    text.format(R"({"name":"%s","ph":"X","pid":1,"tid":%d,"ts":%.3f,"dur":%.3f})", event.name, event.lane,
                1e6 * (event.start - origin), 1e6 * (event.end - event.start));
  }
  file.write(text.add("\n]}\n"));
  file.commit();
}

constexpr double SecondsBeforeProgress = 1, SecondsBetweenReports = 0.2;

void Progress::enableOnTerminal() {
  const char *terminal = getenv("TERM");
  enabled = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
  due = now() + SecondsBeforeProgress;
}

void Progress::reportStep(Size step, Size activeStrands) { show("step %lu, %lu strands active", step, activeStrands); }

void Progress::reportShare(Size done, Size total) {
  total = greater(total, allStrands);
  show("%lu%% of %lu strands", 100 * (strandsBefore + done) / greater<Size>(total, 1), total);
}

void Progress::show(const char *pattern, Size first, Size second) {
  Locked locked(mutex);
  if (!enabled || now() < due) return;
  due = now() + SecondsBetweenReports;
  showing = true;
  char line[80];
  snprintf(line, sizeof line, pattern, first, second);
  fprintf(stderr, "\r%s\033[K", line);
}

void Progress::end() {
  Locked locked(mutex);
  if (showing) fputs("\r\033[K", stderr);
  enabled = showing = false;
}

}  // namespace dd
