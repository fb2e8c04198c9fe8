// Runs one rank's range of the strands of a program that takes super-steps. Laid end to end, the ranks' stores are the
// store that one Runner would have, gaps included. So reductions, neighbours, text and outputs come in the same order.
#ifndef DD_MPI_CPU_RANGE_RUNNER_H
#define DD_MPI_CPU_RANGE_RUNNER_H

#include "cpu/runner.h"
#include "mpi/cpu/halo.h"
#include "mpi/cpu/lending.h"
#include "mpi/cpu/partition.h"
#include "mpi/shared-strands.h"

namespace dd {

// The calls that create, run or reduce strands are collective.
class RangeRunner final : public Runner {
 public:
  RangeRunner(Ranks &ranks, PartServices &services, Printer &printer, Pool &pool, Lending &lending);

  void create(const Domain &domain) override;
  Size run(Size limit) override;
  void stabilizeAll() override;
  void killAll() override;
  Counts countAll() const {
    return {living.active + services.elsewhere.active, living.stable + services.elsewhere.stable};
  }

 private:
  // What became of some strand code on this rank.
  struct Outcome {
    bool hasFailed = false;
    Error failure;
    Bytes text;
  };

  template <class Work> void attempt(Outcome &outcome, Work work);
  void publish(Outcome &outcome);
  template <class Work> void inOrder(Work work);

  void indexNeighbours(const Phases &phases) override;
  void buildIndex();
  void runMethods(Size budget) override;
  void saveState();
  void restoreState();
  void dropDead() override { mayDrop = true; }
  Size settle(Size oldSize, Size steps);
  Number reduce(const Reduction &reduction) override;

  Ranks &ranks;
  PartServices &held;
  Printer &printer;
  Lending &lending;
  Partition partition{ranks, store};
  Halo halo{ranks, store};
  Owned<Survey> survey;  // for an index that is yet to be built
  Bytes saved;  // the state as the step began
  bool mayDrop = false;
  double busySeconds = 0;  // in this step
};

}  // namespace dd

#endif
