// Runs a command and reports what it and all its descendants read:  tracer METHOD SETTINGS PROGRAM [ARGUMENT...]
//
// A seccomp filter stops each call that takes a path, before the kernel carries it out. The tracer hears of it by one
// of two methods. `ptrace` leaves the command's behaviour as it is. `notify` works where ptrace is forbidden or the
// command needs it itself, as LeakSanitizer does, but a signal can then make a call such as stat fail with EINTR.
// Where both are forbidden, the method `guard` reports nothing and only protects the read-only files.
// This guards against mistakes; it does not hold a program that sets out to evade it.

#include "by-notify.h"
#include "by-ptrace.h"
#include "guard.h"

int main(int count, char **words) {
  using namespace tracer;
  if (count < 4) return 2;
  const Settings settings = readSettings(words[2]);
  Report report(settings.report);
  report.add("began");
  report.flush();
  if (string(words[1]) == "guard") {
    if (!guardFiles(settings)) unavailable(report, "Landlock");
    report.add("guarded");
    report.flush();
    startCommand(report, words + 3);
  }
  Observer observer(settings, report);
  setUpSignals();
  const auto watch = string(words[1]) == "ptrace" ? watchByPtrace : watchByNotify;
  const int status = watch(observer, report, words + 3);
  report.add("ended");
  report.flush();
  return repeat(status);
}
