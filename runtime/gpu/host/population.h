// The strands of one run on a device: super-steps, reductions and outputs, for CUDA and OpenCL alike.
#ifndef DD_GPU_HOST_POPULATION_H
#define DD_GPU_HOST_POPULATION_H

#include "gpu/host/reduction-prefetch.h"
#include "gpu/host/globals.h"
#include "gpu/host/halo.h"
#include "gpu/host/index.h"
#include "gpu/host/parcel.h"
#include "gpu/host/spawn-buffer.h"
#include "gpu/host/scheduler.h"
#include "gpu/host/print-buffer.h"

namespace dd {

class Population : NoCopy {
 public:
  Population(Services &services, Device &device, Kernels &kernels);

  void setGlobals(const GlobalsView &view);
  void create(const Domain &domain);
  void runStarts();
  Size run(Size limit);
  Counts counts() const { return living; }
  // The result as `dd_combine` holds it.
  dd_u64 reduce(const Reduction &reduction);
  void stabilizeAll();
  void killAll();

  // Runs a DD_TASK_* without effect, to see where its queries look. The round that follows uses the same index.
  Lookout tryRound(dd_u32 task);

  // Between steps. `unpack` takes the place of `create`.
  Size parcelBytes() const;
  void pack(Sink &parcel);
  void unpack(const Parcel &parcel);

  void readColumn(int column, int set, Sink &sink);
  void readElements(int column, int set, Sink &sink);

  Size everCreated() const { return bound.launch.strands; }
  int status(Size strand);
  void readState(Size strand, int column, Sink &sink);
  void writeState(Size strand, int column, const void *bytes, Size count);

 private:
  enum class Work { Strands, DryRun, Terms };

  void finishCreation();
  void beginRound(dd_u32 task, Size limit);
  dd_report round(dd_u32 task, Size limit);
  dd_report complete(Work work);
  void prepareQueries();
  void chooseTerms(const Reduction &reduction);
  void foldTerms();
  void reduceAhead();
  void reduceAfterStep();
  dd_report fetchReport(bool indexesAhead = false);
  void makeHeapRoom(const dd_report &attempt, bool again, bool mayCollect);
  void collectGarbage(Size leastBytes = 0);
  void conclude(dd_u32 lastTurn = DD_NOBODY);
  bool needsWatching() const;
  bool reducesWithStep() const;
  void noteChangeForTerms();
  Size addressOf(Size strand, const Column &column);

  Services &services;
  const Program &program;
  Bindings bound;
  Store store{bound};
  Heap heap{bound, store};
  BrickLoader bricks{bound};
  DeviceGlobals globals{bound, heap, bricks};
  PrintBuffer printBuffer{bound, services};
  SpawnBuffer spawnBuffer{bound, store};
  SpatialIndex index{bound};
  Scheduler scheduler{bound};
  ReductionPrefetch prefetch;

  Counts living = {};
  bool unborn = false;  // whether the first strands are yet to be created
  bool hasEarlyStep = false;  // whether `runStarts` has taken a step, whose report is `early`
  dd_report early;
  bool isTried = false, wasCrowded = false;  // whether rounds are tried first, and what the last trial's index found

 public:
  DeviceHalo halo{bound, store, heap};
};

// The strands must be a device's. Makes the device current.
Population &populationOf(Strands &strands);

}  // namespace dd

#endif
