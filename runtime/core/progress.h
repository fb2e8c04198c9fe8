// One line of progress on standard error. It shows only on a terminal, and only once a run has proved long.
#ifndef DD_CORE_PROGRESS_H
#define DD_CORE_PROGRESS_H

#include <pthread.h>

#include "core/memory.h"

namespace dd {

// Any thread may use it. Reports are cheap, and do nothing until it is enabled.
class Progress : NoCopy {
 public:
  ~Progress() { end(); }

  void enableOnTerminal();
  void reportStep(Size step, Size activeStrands);
  // For strands that run to their end one after another.
  void reportShare(Size done, Size total);
  // Makes the shares that follow be those of a part, which comes after `before` of `all` strands.
  void beginPart(Size before, Size all) { strandsBefore = before, allStrands = all; }
  // Erases the line for good.
  void end();

 private:
  void show(const char *pattern, Size first, Size second);

  bool enabled = false, showing = false;
  Size strandsBefore = 0, allStrands = 0;
  double due = 0;
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
};

}  // namespace dd

#endif
