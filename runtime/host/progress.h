// One line of progress on standard error. It shows only on a terminal, and only once a run has proved long.
#ifndef DD_HOST_PROGRESS_H
#define DD_HOST_PROGRESS_H

#include "host/memory.h"

namespace dd {

// One thread at a time may use it. Reports are cheap, and do nothing until it is enabled.
class Progress : NoCopy {
 public:
  ~Progress() { erase(); }

  void enableOnTerminal();
  void reportStep(Size step, Size activeStrands);
  // For strands that run to their end one after another.
  void reportShare(Size done, Size total);
  void erase();

 private:
  bool isDue();

  bool enabled = false, showing = false;
  double due = 0;
};

}  // namespace dd

#endif
