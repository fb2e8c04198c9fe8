// One run of a program: its globals, its strands, and the loop of super-steps.
#ifndef DD_CORE_WORLD_H
#define DD_CORE_WORLD_H

#include "core/global-code.h"
#include "core/globals.h"
#include "core/session.h"

namespace dd {

constexpr Size NoLimit = ~Size(0);

// A world is also the context of its global code. After an Error from `create` or `run`, it can only be destroyed.
class World : public dd_context {
 public:
  World(Session &session, const Program &program);

  // Starts whatever runs the strands, which may go on while files load.
  void open();
  // Undoes `open`, so that it can be done with other settings.
  void close() { runner.reset(); }
  // With all inputs in place: evaluates the globals and creates the strands.
  void create();
  // Runs up to `limit` further steps, and gives how many it ran. The first call runs the global `start` block.
  Size run(Size limit);

  Counts counts() { return created ? runner->counts() : Counts{0, 0}; }
  Strands &strands() { return *runner; }
  // The strands, once they have seen all that global code has stored, and what it printed has gone out.
  Strands &informedStrands();
  void noteGlobalsChanged() { globalsChanged = true; }
  const List<dd_i64> &gridSizes() const { return sizes; }

  Session &session;
  const Program &program;
  Services services{program};
  Globals globals{services};

 private:
  template <class Code> void runGlobalCode(Place where, const char *event, Code code);
  Size measureDomain(const List<dd_i64> &last);

  Text text;
  List<dd_i64> first, sizes;
  Owned<Strands> runner;
  bool created = false, started = false;
  bool globalsChanged = true;
  Size steps = 0;
};

}  // namespace dd

#endif
