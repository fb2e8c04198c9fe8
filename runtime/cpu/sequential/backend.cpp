// The sequential target: one thread, and the same order of strands as in programs that diderotc built.
#include "cpu/hardware.h"
#include "cpu/runner.h"

namespace dd {

// Keeps diderotc's order of strands in stepped programs with `new` or `die`. Stable strands come first in the list. One
// that stabilizes swaps with the first active strand, and one that dies with the last, which then runs next.
//
// Only printed text shows when a strand ran. So without `print` all run first, in batches that suit lanes, and the list
// then follows their fates.
class ListRunner final : public Runner {
 public:
  using Runner::Runner;

 private:
  struct Swap {
    dd_u32 a, b;
  };

  // Queries know a strand by its place as the step began, so the store is reordered only at the end.
  void runMethods(Size budget) override {
    begin = living.stable;
    end = store.size();
    list.resize(end);
    for (Size place = begin; place < end; place++) list[place] = dd_u32(place);
    runTasks("update", 1, [&](Worker &worker, Size) {
      if (program.hasStart && firstToStart < end) scan(worker, {false, firstToStart, false, 0, false}, firstToStart);
      scan(worker, {false, StartNone, false, budget, false}, 0);
    });
    if (!program.prints) spawnRanges.swap(rangesByTurn);
    rangesByTurn.clear();
    for (Swap swap : swaps) store.swap(swap.a, swap.b);
    swaps.clear();
  }

  void scan(Worker &worker, const Phases &phases, Size firstToRun) {
    if (!program.prints) runAhead(worker, phases, firstToRun);
    Batch batch;
    batch.count = 1;
    for (Size place = begin; place < end && !worker.isAbandoned();) {
      dd_u32 strand = batch.strands[0] = list[place];
      if (strand >= firstToRun && program.prints) code.run(worker, batch, phases);
      if (strand >= firstToRun && !program.prints && program.spawns) takeChildren(worker, strand);
      int status = store.status()[strand];
      if (status == DD_DEAD) swap(place, --end);
      else if (status == DD_STABLE) swap(place++, begin++);
      else place++;
    }
  }

  void runAhead(Worker &worker, const Phases &phases, Size firstToRun) {
    Batch batch;
    batch.isInOrder = true;
    childrenAt.resize(program.spawns ? store.size() + 1 : 0);
    childrenAt.fillBytes(0);
    const Size before = worker.children.size();
    for (Size first = greater(firstToRun, living.stable); first < store.size() && !worker.isAbandoned(); first += MaxBatch) {
      batch.count = 0;
      for (Size strand = first; strand < lesser(first + MaxBatch, store.size()); strand++) {
        batch.strands[batch.count] = dd_u32(strand);
        batch.count += store.status()[strand] == DD_ACTIVE;
      }
      code.run(worker, batch, phases);
      for (dd_u32 parent : worker.parents) childrenAt[parent + 1] += program.stateBytes;
    }
    Size total = before;
    for (Size &at : childrenAt) at = total += at;
  }

  void takeChildren(const Worker &worker, dd_u32 parent) {
    const Size first = childrenAt[parent], past = childrenAt[parent + 1];
    if (first == past) return;
    if (rangesByTurn.size() > 0 && rangesByTurn.end()[-1].end == first) rangesByTurn.end()[-1].end = past;
    else rangesByTurn.push({&worker, first, past, 0});
  }

  void swap(Size a, Size b) {
    if (a == b) return;
    exchange(list[a], list[b]);
    swaps.push({dd_u32(a), dd_u32(b)});
  }

  void dropDead() override { store.truncate(living.of(DD_SET_ALL)); }

  List<dd_u32> list;
  Size begin = 0, end = 0;  // of its active part
  List<Swap> swaps;
  List<Size> childrenAt;          // by strand: where its children begin among the worker's, in bytes
  List<SpawnRange> rangesByTurn;  // the children, in the order in which the list reached their parents
};

class CallingThread final : public CpuHardware {
 public:
  CallingThread() : CpuHardware(1) {}

  Strands *openStrands(Services &services) override {
    const Program &program = services.program;
    return program.stepped && program.reordered ? new ListRunner(services, pool) : new Runner(services, pool);
  }
};

static Hardware *openHardware(const HardwareChoice &, ImageCache &) { return new CallingThread; }

extern const Backend sequentialBackend = {openHardware, nullptr, nullptr};

}  // namespace dd
