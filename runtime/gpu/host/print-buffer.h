// What strands have printed on the device, gathered over launches and then delivered strand by strand.
#ifndef DD_GPU_HOST_PRINT_BUFFER_H
#define DD_GPU_HOST_PRINT_BUFFER_H

#include "gpu/host/bindings.h"

namespace dd {

class PrintBuffer : NoCopy {
 public:
  PrintBuffer(Bindings &bound, Services &services);

  // Fetches a launch's records, and enlarges their buffer if they did not fit.
  void account(const dd_report &report);
  // Prints the text of the turns up to `lastTurn`, in order. See DD_AFTER_START for what a turn is.
  void deliver(dd_u32 lastTurn);
  // The same, but only now and then, so that a long run shows its text as it goes at little cost.
  void deliverNowAndThen(dd_u32 lastTurn);

 private:
  void resize(Size capacity);
  void sortByTurn();

  Bindings &bound;
  const Program &program = bound.program;
  Services &services;
  List<dd_record> records;
  double due = 0;
};

}  // namespace dd

#endif
