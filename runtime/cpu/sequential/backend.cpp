// The sequential target: one thread, and the same order of strands as in programs that diderotc built.
#include "cpu/hardware.h"
#include "cpu/runner.h"

namespace dd {

// Keeps diderotc's order of strands in stepped programs with `new` or `die`. Stable strands come first in the list. One that stabilizes swaps with the
// first active strand, and one that dies with the last, which then runs next.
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
    for (Swap swap : swaps) store.swap(swap.a, swap.b);
    swaps.clear();
  }

  void scan(Worker &worker, const Phases &phases, Size firstToRun) {
    Batch batch;
    batch.count = 1;
    for (Size place = begin; place < end && !worker.isAbandoned();) {
      dd_u32 strand = batch.strands[0] = list[place];
      if (strand >= firstToRun) code.run(worker, batch, phases);
      int status = store.status()[strand];
      if (status == DD_DEAD) swap(place, --end);
      else if (status == DD_STABLE) swap(place++, begin++);
      else place++;
    }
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
