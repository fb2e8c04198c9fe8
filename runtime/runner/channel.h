// The runner's connection to the watcher. src/preview/runner/process.ts is the other end.
//
// Requests come on standard input, as words that each end in a zero byte: the number of words, and then those.
// Reports leave on descriptor 3, as one JSON object on each line. Standard output is left to libraries that chatter.
#ifndef DD_RUNNER_CHANNEL_H
#define DD_RUNNER_CHANNEL_H

#include <pthread.h>

#include "core/run.h"

namespace dd {

class Request : NoCopy {
 public:
  ~Request();

  // Gives false at the end of the stream.
  bool read(FILE *stream);
  void swap(Request &other);
  bool isEmpty() const { return words.size() == 0; }

  // Each of these gives the next part of the request, and fails if there is none.
  char *word();
  Size number();
  // A count, and then so many words.
  Span<char *> list();

 private:
  List<char *> words;
  Size taken = 0;
};

// Reads requests on a thread of its own. Each cancels the run of the one before, and an empty one does no more.
// The end of standard input means that the watcher is gone, however it died, so it ends the process at once.
class Inbox : NoCopy {
 public:
  Inbox();

  // Waits for a request, and gives the latest.
  void take(Request &request);

  // While one of these exists, a new request cancels the run.
  class Cancels : NoCopy {
   public:
    Cancels(Inbox &inbox, Run &run) : inbox(inbox) { inbox.setRun(&run); }
    ~Cancels() { inbox.setRun(nullptr); }

   private:
    Inbox &inbox;
  };

 private:
  static void *listen(void *self);
  void setRun(Run *run);

  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
  Request latest;
  bool hasNews = false;
  Run *running = nullptr;
};

Text &addJsonString(Text &json, const char *text);
// JSON has no infinity and no NaN, so those become null.
Text &addJsonNumber(Text &json, double number);
// `fields` is empty or begins with a comma.
void report(const char *kind, Size job, const char *fields = "");

}  // namespace dd

#endif
