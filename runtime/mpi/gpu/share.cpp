// How the strands of a program for a device are shared among ranks.
#include "mpi/gpu/neighbouring-tiles.h"

namespace dd {

// A device needs about this many strands in a launch to be busy.
constexpr Size StrandsPerLaunch = 1 << 18;
// Halos make a step take a few times as long, so fewer strands with queries are better left on one device.
constexpr Size StrandsPerHalo = 1 << 21;

// A trial of a step builds no sequences, so it could not tell where such a program's queries look.
static bool hasStrandSequences(const Program &program) { return program.allocates || program.hasSequenceColumn(); }

static Size tileSize(const Program &program, const Domain &domain, int ranks) {
  const bool hasQueries = program.queryDimension > 0;
  // A device cannot run `start` methods apart from the first `update`.
  if ((program.hasStart && program.prints) || (hasQueries && hasStrandSequences(program))) return domain.strands;
  // A reduction is folded tile by tile, and a new strand joins its parent's. So these tiles must not depend on the ranks.
  const Size least = hasQueries ? StrandsPerHalo : StrandsPerLaunch;
  if (program.stepped || program.hasGlobalStart) return lesser(greater(divideUp(domain.strands, 8), least), 4 * least);
  if (ranks == 1) return domain.strands;
  return greater(divideUp(domain.strands, 8 * ranks), lesser(divideUp(domain.strands, ranks), least));
}

SharedStrands *shareStrands(Ranks &ranks, Session &session, Services &services, const char *spillFolder) {
  if (services.program.queryDimension > 0) return new NeighbouringTiles(ranks, session.hardware(), services, tileSize, spillFolder);
  return new Tiles(ranks, session.hardware(), services, tileSize, spillFolder);
}

}  // namespace dd
