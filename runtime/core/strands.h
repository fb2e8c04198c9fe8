// The interface between a run and whatever runs the strands: threads, CUDA or OpenCL.
// The run owns inputs, globals, global blocks and the step loop. Any function here may throw an Error,
// after which only the destructor is called. All calls come from one thread at a time.
#ifndef DD_CORE_STRANDS_H
#define DD_CORE_STRANDS_H

#include "core/cancellation.h"
#include "core/log.h"
#include "core/memory.h"
#include "core/program.h"
#include "core/progress.h"
#include "core/sequences.h"
#include "core/sink.h"
#include "core/text.h"

namespace dd {

struct Counts {
  Size active, stable;

  Size of(int set) const { return (set & DD_SET_ACTIVE ? active : 0) + (set & DD_SET_STABLE ? stable : 0); }
};

class PagedImage;

// What a run lends to its strands. It outlives them.
struct Services {
  explicit Services(const Program &program) : program(program), strings(program.strings), log(program.runtimeLog) {}

  const Program &program;
  Strings strings;
  Printer printer;
  Log log;
  Progress progress;
  Cancellation cancellation;
  List<PagedImage *> pagedImages;  // those among the images of the globals
  bool verbose = false;
  Counts elsewhere = {};  // under MPI: the rest of the run's strands, which strand code counts with these
};

struct ResidentImage;

// The globals as the host holds them: every dd_address in them is a host pointer, and every tag a SequenceTag.
struct GlobalsView {
  const char *bytes;             // program.globalBytes of them
  ResidentImage *const *images;  // program.images of them, the same throughout a run
  void *const *clearances;       // for each skip rule: the memory of its map, or null
};

// The values of the creation iterators. The last one runs fastest.
struct Domain {
  const dd_i64 *first;  // program.axes of each
  const dd_i64 *sizes;
  Size strands;  // the product of the sizes, at most MaxStrands unless the strands run in parts
  dd_i64 stride;  // from one value of an iterator to the next
};
constexpr Size MaxStrands = 0xffffffffu;

class Strands : NoCopy {
 public:
  virtual ~Strands() = default;

  // Comes before `create`, and again before any later call that runs code if global code has run meanwhile.
  // The sequences and images stay in place until global code runs again.
  virtual void setGlobals(const GlobalsView &globals) = 0;

  // Makes the first strands. With program.quietCreation and no global `start` block, the work may be put off.
  virtual void create(const Domain &domain) = 0;

  // Runs up to `limit` super-steps, `start` methods included, and gives the most that any strand took.
  // Some strand is active, and `limit` is at least 1; it is 1 if program.stepped. Printed text is delivered by the end.
  virtual Size run(Size limit) = 0;

  // Runs now the `start` methods that `run` would run in a pass before any `update`. It may do nothing.
  virtual void runStarts() {}

  virtual Counts counts() = 0;

  // A DD_REDUCE_* of a term over a DD_SET_*, which may be empty. Computed in the program's precision.
  virtual double reduceReal(int term, int how, int set) = 0;
  virtual dd_i64 reduceInt(int term, int how, int set) = 0;

  // The global `stabilize` and `die`.
  virtual void stabilizeAll() = 0;
  virtual void killAll() = 0;

  // A named column of the strands in a DD_SET_*, in strand order. Of a dd_seq, the run reads only the length.
  virtual void readColumn(int column, int set, Sink &sink) = 0;
  // Offers the memory into which a grid's column will be read, so that strands may store there in the first place.
  // It has room for every strand, and outlives them.
  virtual void lendColumn(int, char *) {}
  // The elements of a column of sequences, strand after strand.
  virtual void readElements(int column, int set, Sink &sink) = 0;

  // Only with program.debugger. A strand's number is its place in order of creation, and the dead keep theirs.
  virtual Size everCreated() = 0;
  virtual int status(Size strand) = 0;  // DD_ACTIVE, DD_STABLE or DD_DEAD
  // The value, or all the elements of a sequence. The strand is alive.
  virtual void readState(Size strand, int column, Sink &sink) = 0;
  virtual void writeState(Size strand, int column, const void *bytes, Size count) = 0;
};

}  // namespace dd

#endif
