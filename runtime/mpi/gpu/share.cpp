// How the strands of a program for a device are shared among ranks.
#include "mpi/gpu/neighbouring-tiles.h"

namespace dd {

// A device needs about this many strands in a launch to be busy.
constexpr Size StrandsPerLaunch = 1 << 18;
// Halos make a step take a few times as long, so fewer strands with queries are better left on one device.
constexpr Size StrandsPerHalo = 1 << 21;

static Size tileSize(const Program &program, const Domain &domain, int ranks) {
  // A reduction is folded tile by tile, and a new strand joins its parent's. So these tiles must not depend on the ranks.
  const Size least = program.queryDimension > 0 ? StrandsPerHalo : StrandsPerLaunch;
  if (program.stepped || program.hasGlobalStart) return lesser(greater(divideUp(domain.strands, 8), least), 4 * least);
  if (ranks == 1) return domain.strands;
  return greater(divideUp(domain.strands, 8 * ranks), lesser(divideUp(domain.strands, ranks), least));
}

SharedStrands *shareStrands(Ranks &ranks, Session &session, Services &services, const char *spillFolder) {
  if (services.program.queryDimension > 0) return new NeighbouringTiles(ranks, session.hardware(), services, tileSize, spillFolder);
  if (services.program.stepped) return new MovingTiles(ranks, session.hardware(), services, tileSize, spillFolder);
  return new Tiles(ranks, session.hardware(), services, tileSize, spillFolder);
}

}  // namespace dd
