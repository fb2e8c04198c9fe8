// A run: one program on one set of inputs, with its globals, its strands and the loop of super-steps.
#ifndef DD_CORE_RUN_H
#define DD_CORE_RUN_H

#include "core/global-code.h"
#include "core/globals.h"
#include "core/spilled-strands.h"

namespace dd {

constexpr Size NoLimit = ~Size(0);

// A run is also the context of its global code. The session and the program must outlive it.
class Run : public dd_context {
 public:
  // An Error from `create` or `advance` ends the run, as does a cancellation. `reset` leads back from any stage.
  enum class Stage { SettingInputs, Created, Ended };

  Run(Session &session, const Program &program);

  Stage stage() const { return current; }
  // Fails unless the run is at that stage. `action` completes "cannot ...".
  void require(Stage needed, const char *action) const;

  // Starts the threads or the device, which may go on while files load. `create` does it too.
  void open();
  // Undoes `open`, so that the session's hardware can be changed.
  void close() { opened.reset(); }
  // Evaluates the globals and creates the strands. If an input is missing or its default file is bad, the run is not
  // ended, so that the input can still be set.
  void create();
  // Runs up to `limit` further steps, and gives how many it ran. The first call runs the global `start` block.
  Size advance(Size limit);
  // Makes the present or next `create` or `advance` fail soon. Unlike all other calls, it may come from any thread.
  void cancel() { services.cancellation.request(); }
  // Drops the strands, the globals and a cancellation. The inputs keep their values, and can be set again.
  void reset();

  // Exists from `create` on.
  Globals &createdGlobals() { return *globals; }
  Counts counts() { return hasStrands ? opened->counts() : Counts{0, 0}; }
  Strands &strands() { return *opened; }
  // The strands, once they have seen all that global code has stored, and what it printed has gone out.
  Strands &informedStrands();
  void noteGlobalsChanged() { globalsChanged = true; }
  const List<dd_i64> &gridSizes() const { return sizes; }
  // The sizes that the grid would have with a stride of 1.
  const List<dd_i64> &fullSizes() const { return full; }
  // The input as it lies in the globals.
  const char *valueOf(const Input &input) const { return (globals ? globals->bytes() : inputs.bytes()) + input.offset; }

  Session &session;
  const Program &program;
  Services services{program};
  Inputs inputs{session, services};
  // Set above 1 before `create`, it leaves out all but every so-manyth value of each iterator, for a coarse picture.
  Size stride = 1;
  // If set before `create`, strands that are too many for memory may run in parts, and keep their outputs in this
  // folder. The caller then takes all steps in one call of `advance`, and reads nothing but the outputs.
  const char *spillFolder = nullptr;

 private:
  template <class Code> void runGlobalCode(Place where, const char *event, Code code);
  void printGlobalText();
  bool maySpill() const;
  void planMemory(Size strands);
  Size measureDomain(const List<dd_i64> &last);
  Size takeSteps(Size limit);

  Stage current = Stage::SettingInputs;
  Text text;
  List<dd_i64> first, sizes, full;
  Owned<Globals> globals;
  Owned<SpillFiles> spillFiles;
  Owned<Strands> opened;
  bool hasStrands = false, started = false;
  bool globalsChanged = true;
  Size steps = 0;
};

}  // namespace dd

#endif
