// How the strands of a program for the CPU are shared among ranks.
#include "mpi/cpu/range-runner.h"
#include "mpi/tiles.h"

namespace dd {

static Size tileSize(const Program &program, const Domain &domain, int ranks) {
  constexpr Size FinePerRank = 64, CoarsePerRank = 4, LeastStrands = 256, LeastSlices = 16, RowsInLanes = 4;
  if (ranks == 1 || domain.strands == 0) return domain.strands;
  // A tile of a volume also reads the slices around it, so thin ones would make every rank read the whole image.
  const Size least = program.axes < 3 ? LeastStrands : greater(LeastStrands, LeastSlices * domain.strands / domain.sizes[0]);
  const Size coarse = divideUp(domain.strands, CoarsePerRank * ranks);
  const Size wanted = greater(divideUp(domain.strands, FinePerRank * ranks), lesser(coarse, least));
  // The strands in a picture's lanes form a square if a tile has the rows for it.
  const Size band = program.axes == 2 ? RowsInLanes * domain.sizes[1] : 1, inBands = divideUp(wanted, band) * band;
  return inBands * CoarsePerRank <= coarse ? inBands : wanted;
}

// Each rank holds one range of the strands, which is its only part.
class Ranges final : public SharedStrands {
 public:
  Ranges(Ranks &ranks, Services &services, unsigned threads)
      : SharedStrands(ranks, services),
        lending(ranks, threads == 1 && program.backend.countCores),
        pool(lending.isOn() ? 1 + Lending::Guests : threads, lending.isOn()),
        runner(ranks, partServices, services.printer, pool, lending) {
    for (int rank = 0; rank < ranks.count(); rank++) parts.push({rank, rank == ranks.own() ? &runner : nullptr});
    lending.admitGuests(pool);
  }
  ~Ranges() { lending.dismissGuests(); }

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
  Lending lending;
  Pool pool;
  RangeRunner runner;
};

SharedStrands *shareStrands(Ranks &ranks, Session &session, Services &services, const char *spillFolder) {
  const Program &program = services.program;
  if (!program.stepped && !program.strandCode->reduce) return new Tiles(ranks, session.hardware(), services, tileSize, spillFolder);
  return new Ranges(ranks, services, program.backend.countCores ? session.choice().workers : 1);
}

}  // namespace dd
