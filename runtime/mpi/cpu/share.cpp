// How the strands of a program for the CPU are shared among ranks.
#include "mpi/cpu/range-runner.h"
#include "mpi/tiles.h"

namespace dd {

static Size tileSize(const Program &program, const Domain &domain, int ranks) {
  constexpr Size FinePerRank = 64, CoarsePerRank = 4, LeastStrands = 256, LeastSlices = 16;
  if (ranks == 1 || domain.strands == 0) return domain.strands;
  // A tile of a volume also reads the slices around it, so thin ones would make every rank read the whole image.
  const Size least = program.axes < 3 ? LeastStrands : greater(LeastStrands, LeastSlices * domain.strands / domain.sizes[0]);
  return greater(divideUp(domain.strands, FinePerRank * ranks), lesser(divideUp(domain.strands, CoarsePerRank * ranks), least));
}

// Each rank holds one range of the strands, which is its only part.
class Ranges final : public SharedStrands {
 public:
  Ranges(Ranks &ranks, Services &services, unsigned threads)
      : SharedStrands(ranks, services), pool(threads), runner(ranks, partServices, services.printer, pool) {
    for (int rank = 0; rank < ranks.count(); rank++) parts.push({rank, rank == ranks.own() ? &runner : nullptr});
  }

  void setGlobals(const GlobalsView &view) override { runner.setGlobals(view); }
  void create(const Domain &domain) override {
    checkDomain(domain);
    requireMemoryForStrands(program, domain.strands, ranks.count());
    partServices.copyInputs(services);
    runner.create(domain);
  }
  Size run(Size limit) override { return runner.run(limit); }
  Counts counts() override { return runner.countAll(); }
  double reduceReal(int term, int how, int set) override { return runner.reduceReal(term, how, set); }
  dd_i64 reduceInt(int term, int how, int set) override { return runner.reduceInt(term, how, set); }
  void stabilizeAll() override { runner.stabilizeAll(); }
  void killAll() override { runner.killAll(); }

 private:
  Pool pool;
  RangeRunner runner;
};

SharedStrands *shareStrands(Ranks &ranks, Session &session, Services &services, const char *spillFolder) {
  const Program &program = services.program;
  if (!program.stepped && !program.strandCode->reduce) return new Tiles(ranks, session.hardware(), services, tileSize, spillFolder);
  return new Ranges(ranks, services, program.backend.countCores ? session.choice().workers : 1);
}

}  // namespace dd
