// How the strands of a program for a device are shared among ranks.
#include "mpi/tiles.h"

namespace dd {

// A device needs about this many strands in a launch to be busy.
constexpr Size StrandsPerLaunch = 1 << 18;

static Size tileSize(const Program &program, const Domain &domain, int ranks) {
  // A device can neither see another's strands, nor run `start` methods apart from the first `update`.
  if (program.queryDimension > 0 || (program.hasStart && program.prints)) return domain.strands;
  // A reduction is folded tile by tile, and a new strand joins its parent's. So these tiles must not depend on the ranks.
  if (program.stepped || program.hasGlobalStart) {
    return lesser(greater(divideUp(domain.strands, 8), StrandsPerLaunch), 4 * StrandsPerLaunch);
  }
  if (ranks == 1) return domain.strands;
  return greater(divideUp(domain.strands, 8 * ranks), lesser(divideUp(domain.strands, ranks), StrandsPerLaunch));
}

SharedStrands *shareStrands(Ranks &ranks, Session &session, Services &services, const char *spillFolder) {
  return new Tiles(ranks, session.hardware(), services, tileSize, spillFolder);
}

}  // namespace dd
