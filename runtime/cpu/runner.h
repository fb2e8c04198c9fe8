// Runs strands on the CPU, on one thread or many.
#ifndef DD_CPU_RUNNER_H
#define DD_CPU_RUNNER_H

#include "cpu/team.h"
#include "cpu/index.h"

namespace dd {

// Keeps strands in order of creation, those of one step in the order of their parents.
class Runner : public Strands {
 public:
  Runner(Services &services, Pool &pool);

  void setGlobals(const GlobalsView &view) override;
  void create(const Domain &domain) override;
  Size run(Size limit) override;
  Counts counts() override { return living; }
  double reduceReal(int term, int how, int set) override { return reduce({true, term, how, set}).real; }
  dd_i64 reduceInt(int term, int how, int set) override { return reduce({false, term, how, set}).integer; }
  void stabilizeAll() override;
  void killAll() override;

  void readColumn(int column, int set, Sink &sink) override;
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
    team.run(event, scene(), tasks, [&](Worker &worker, Size task) {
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

 private:
  Scene scene() const;
  void runActive(const char *event, Orders orders);
  void materialize();
  void indexNeighbours(const Orders &orders);
  void dryRun(Orders orders);
  Size endStep();
  void adoptChildren();
  void unpack(Span<SpawnRange> some, Size mostTasks);
  void discardRecords(Span<SpawnRange> unpacked);
  Number reduce(const Reduction &reduction);

  Services &services;
  List<char> globals;
  List<dd_i64> first, sizes;
  dd_i64 stride = 1;
  bool isCreated = false;  // false while creation is put off
  Index index{program};
  Grid grid = {};
  double queryRadius = 0;
  List<SpawnRange> spawnRanges;
  List<Number> partials;
  Team team;
};

}  // namespace dd

#endif
