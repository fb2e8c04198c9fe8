// The two-way interface between the CPU runtime and a program's strand code. Free of standard headers.
#ifndef DD_CPU_WORKER_H
#define DD_CPU_WORKER_H

#include "cpu/finished-sequences.h"
#include "cpu/grid.h"
#include "core/cancellation.h"
#include "core/context.h"

namespace dd {

// The bit of each DD_SET_* is one shifted by the status of its strands.
inline bool isInSet(int status, int set) { return set >> status & 1; }

// What all workers see of a run during one step. It does not change while they run.
struct StepView {
  const void *globals;
  char *const *columns;   // by slot
  unsigned char *status;  // of each strand: DD_ACTIVE, DD_STABLE or DD_DEAD
  const dd_i64 *first, *sizes;  // of the creation iterators
  dd_i64 stride;
  Size active, stable;          // as the step began
  Grid grid;
  Size firstNumber;  // the place in the domain of the first strand that is created here
};

// The phases of its life that each strand of a batch goes through, in this order.
struct Phases {
  bool create;       // make it from its number, which counts through the creation iterators; else load it
  Size firstToStart;  // run `start` if its number is at least this
  bool halt;         // make it stable; its blank columns have been filled
  Size budget;       // run `update` up to so many times
  bool isDryRun;     // drop its new state, since only the radii of its queries are wanted
};
constexpr Size StartNone = ~Size(0);

constexpr int MaxBatch = 1024, MostLanes = 16;
// A strand that runs on its own looks this often whether its batch is abandoned. Looking in every step would keep the
// compiler from moving loads out of the loop.
constexpr Size StepsPerCheck = 256;

// Active strands, by their place in the columns. Those of a grid lie close together in it.
struct Batch {
  dd_u32 strands[MaxBatch];
  int count;
  bool isInOrder = false;  // whether they rise, and are all the active ones from the first to the last
};

class Team;

// One thread's context.
struct alignas(64) Worker : dd_context {
  ~Worker();

  // Whether this batch's results will never be seen, because the run is cancelled or an earlier batch has failed.
  __attribute__((always_inline)) bool isAbandoned() const {
    return __atomic_load_n(firstFailure, __ATOMIC_RELAXED) < task || cancellation->isRequested();
  }

  StepView view;
  dd_u32 self;           // the strand that is running
  const dd_u32 *selves;  // or those that are, one in each lane

  // Strands in lanes print into texts of their own, from printed[1] on, which join printed[0] in the batch's order.
  int textSlots[MostLanes];
  int released = 0;  // the strands before this one in the batch will print nothing more
  Size textMarks[MostLanes];  // the size of each lane's text before the present steps
  dd_u32 failedLanes = 0;     // a bit for each that may have failed in those steps
  Scratch laneScratch[MostLanes];
  dd_u32 crowdedLanes = 0;  // a bit for each whose scratch memory has grown large

  // The results of its batches, which the runner collects at the end of a step.
  Size stabilized = 0, died = 0, mostSteps = 0;
  double widestQuery = 0;
  Reach reach;  // only if the grid `notesReach`
  List<char> children;   // the dd_state of each new strand
  List<dd_u32> parents;  // of those that the present batch has made
  List<dd_seq> retired;  // sequences that others may read until the step ends
  List<dd_seq> unowned;
  FinishedSequences finished;

  Team *team = nullptr;
  Size task = 0;
  const Size *firstFailure = nullptr;
  const Cancellation *cancellation = nullptr;
};

union Number {
  double real;
  dd_i64 integer;
};

struct Reduction {
  bool real;
  int term, how, set;
};

// What the runtime calls in a program's strand code.
struct StrandCode {
  void (*run)(Worker &worker, const Batch &batch, const Phases &phases);
  // A left fold over the strands from `begin` to just before `end`.
  Number (*reduce)(Worker &worker, const Reduction &reduction, Size begin, Size end);
  Number (*combine)(const Reduction &reduction, Number left, Number right);
  Size lanes;              // how many strands it runs at once
  Size processorFeatures;  // one bit for each of DD_PROCESSOR_FEATURES that the code may use
  bool isBrief = false;    // whether a strand ends after a fixed amount of work, so that memory sets the pace
};

// The columns that matter once a strand is stable.
constexpr int LastingColumns = DD_COLUMN_NAMED | DD_COLUMN_SHARED | DD_COLUMN_REDUCED;

// Moves a strand's sequences, given in slot order, into its columns, and updates them to match. Those that a strand
// of this status no longer needs become empty.
void keepSequences(Worker &worker, dd_u32 strand, dd_seq *sequences, int status);
// Adds a query to the worker's reach.
void noteQuery(Worker &worker, bool isCentred, double x, double y, double z, double radius, dd_u32 spanX,
               dd_u32 spanY, dd_u32 spanZ);
void spawn(Worker &worker, const void *state);
// Puts the children of the present batch in the order of their parents, which lanes do not keep.
void sortChildren(Worker &worker, const Batch &batch);
void freeChildren(Worker &worker);
// Moves what a batch's first strands have printed in lanes to the worker's text. All but the last of them are done.
void releaseTexts(Worker &worker, int strands);
// Sets textMarks for the lanes that have a bit in `occupied`.
void markTexts(Worker &worker, dd_u32 occupied);
// After a failure in lanes, gives the text slot of the strand that failed first, and drops the text of later strands.
// Earlier strands will repeat their present steps, so their texts go back to the marks.
int rewindTexts(Worker &worker, dd_u32 occupied);
// Delivers the text that the worker has printed, if no earlier batch is unfinished. Strand code calls it between methods.
void passOnText(Worker &worker);

}  // namespace dd

#endif
