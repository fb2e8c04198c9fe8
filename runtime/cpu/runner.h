// Runs strands on the CPU, on one thread or many.
#ifndef DD_CPU_RUNNER_H
#define DD_CPU_RUNNER_H

#include "cpu/index.h"
#include "cpu/pace.h"
#include "cpu/team.h"

namespace dd {

// Dead strands stay as gaps until more than one strand in this many is dead, so that compacting costs little for each.
constexpr Size StrandsPerGap = 12;
// Above this many strands, queries run cell by cell. With fewer, all neighbours fit in the processor's cache anyway, and
// it is faster to go through the columns in order.
constexpr Size StrandsInCache = 50000;
// The leaves of a reduction's tree. Its shape must not depend on the number of threads.
constexpr Size StrandsPerLeaf = 1024;

// Keeps strands in order of creation, those of one step in the order of their parents.
// mpi/cpu/range-runner.h extends it, and must give the same results.
class Runner : public Strands {
 public:
  Runner(Services &services, Pool &pool);

  void setGlobals(const GlobalsView &view) override;
  void create(const Domain &domain) override;
  Size run(Size limit) override;
  void runStarts() override;
  Counts counts() override { return living; }
  double reduceReal(int term, int how, int set) override { return reduce({true, term, how, set}).real; }
  dd_i64 reduceInt(int term, int how, int set) override { return reduce({false, term, how, set}).integer; }
  void stabilizeAll() override;
  void killAll() override;

  void readColumn(int column, int set, Sink &sink) override;
  void lendColumn(int column, char *memory) override;
  void readElements(int column, int set, Sink &sink) override;
  Size everCreated() override { return store.everCreated(); }
  int status(Size strand) override;
  void readState(Size strand, int column, Sink &sink) override;
  void writeState(Size strand, int column, const void *bytes, Size count) override;

 protected:
  // The strands that one task made, which lie among its worker's children.
  struct SpawnRange {
    const Worker *worker;
    Size begin, end;  // in bytes
    Size firstStrand;
  };

  // Runs `start` and `update` for all active strands, and leaves the spawnRanges in order.
  virtual void runMethods(Size budget);
  virtual void dropDead();

  // Runs tasks that each call code.run.
  template <class Work> void runTasks(const char *event, Size tasks, Work work) {
    SpawnRange *range = spawnRanges.extend(program.spawns ? tasks : 0);
    team.run(event, view(), tasks, [&](Worker &worker, Size task) {
      Size begin = worker.children.size();
      work(worker, task);
      if (program.spawns) range[task] = {&worker, begin, worker.children.size(), 0};
    });
  }

  const Program &program;
  const StrandCode &code;
  Store store{program};
  Counts living = {0, 0};
  Size firstToStart = 0;  // the strands from here on have not run yet
  Size firstNumber = 0;   // see StepView

  // The widest query of the first active strand in each of some stretches of the strands, or 0 if it made none.
  struct Radii {
    static constexpr Size Samples = 9;
    double widest[Samples] = {};
    bool isTaken[Samples] = {};
  };

  StepView view() const;
  void runActive(const char *event, Phases phases);
  void materialize();
  virtual void indexNeighbours(const Phases &phases);
  // The store has a part of so many strands, from `firstPlace` on.
  Radii dryRun(Phases phases, Size firstPlace, Size strands);
  void discardWork(Worker &worker);
  void chooseRadius(const Radii &radii);
  Size endStep();
  void adoptChildren();
  void unpack(Span<SpawnRange> some, Size mostTasks);
  void discardRecords(Span<SpawnRange> unpacked);
  virtual Number reduce(const Reduction &reduction);
  Number combinePartials(const Reduction &reduction);

  Services &services;
  List<char> globals;
  List<dd_i64> first, sizes;
  dd_i64 stride = 1;
  bool isCreated = false;  // false while creation is put off
  Index index{program};
  Grid grid = {};
  const dd_u32 *cellOrder = nullptr;  // the strands, sorted by cell
  double queryRadius = 0;
  List<SpawnRange> spawnRanges;
  List<Number> partials;
  Pace pace;
  Team team;
};

}  // namespace dd

#endif
