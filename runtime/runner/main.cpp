// The preview's runner: a process that keeps one session, with its threads or device and its images, and runs in it
// whatever code the watcher sends.
#include <signal.h>
#include <string.h>

#include "module/module.h"
#include "runner/job.h"

namespace dd {

// The two modules that were used last. An edit goes from the draft to the finished code, and the next one back.
class RecentModules : NoCopy {
 public:
  const Program &programAt(const char *path) {
    if (!holds(slots[last], path)) last = 1 - last;
    Slot &slot = slots[last];
    if (!holds(slot, path)) {
      slot.module.reset();
      slot.path.clear();
      slot.path.add(path);
      slot.module.reset(new Module(path));
    }
    return slot.module->program();
  }

 private:
  struct Slot {
    Text path;
    Owned<Module> module;
  };

  static bool holds(Slot &slot, const char *path) { return slot.module && strcmp(slot.path.string(), path) == 0; }

  Slot slots[2];
  int last = 0;
};

class Server : NoCopy {
 public:
  [[noreturn]] void serve() {
    for (;;) {
      Request request;
      inbox.take(request);
      perform(JobOrder(request));
    }
  }

 private:
  void perform(const JobOrder &order) {
    Owned<PreviewJob> job;
    Text json;
    report("began", order.number);
    try {
      job.reset(new PreviewJob(order, session, modules.programAt(order.module), inbox, pace));
      job->perform();
    } catch (const Error &error) {
      addJsonString(json.add(",\"error\":"), error.message);
    }
    addJsonString(json.add(",\"printed\":"), job ? job->printed() : "");
    report("ended", order.number, json.string());
  }

  Inbox inbox;
  Session session{ownBackend()};
  RecentModules modules;
  Pace pace;
};

}  // namespace dd

int main() {
  // A file size limit should fail a write, as a full disk does, and not kill the runner.
  signal(SIGXFSZ, SIG_IGN);
  try {
    dd::Server().serve();
  } catch (const dd::Error &error) {
    fprintf(stderr, "%s\n", error.message);
  }
  return 1;
}
