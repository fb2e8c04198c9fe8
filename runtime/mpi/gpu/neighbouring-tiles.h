// Tiles on devices whose strands make queries. Where a query looks is known only once it is made. So each step is first
// tried without effect, with the halo that it is likely to need, and tried again with more if a query has looked beyond.
// Halos depend on the tiles alone, so results do not depend on the ranks.
#ifndef DD_MPI_GPU_NEIGHBOURING_TILES_H
#define DD_MPI_GPU_NEIGHBOURING_TILES_H

#include "mpi/gpu/moving-tiles.h"

namespace dd {

class NeighbouringTiles final : public MovingTiles {
 public:
  using MovingTiles::MovingTiles;

  void stabilizeAll() override;

 private:
  struct Findings {
    Size tile;
    int owner;
    Box living, near, elsewhere;
  };

  void prepareStep() override { fetchHalos(DD_TASK_STEP); }
  void fetchHalos(dd_u32 task);
  bool needs(const Findings &to, const Findings &from) const;
  void sendRequests(const List<Findings> &all);
  void sendHalos(const List<Findings> &all);
  void takeHalos(const List<Findings> &all);
  bool tryStep(Size tile, dd_u32 task, bool isLastResort);
};

}  // namespace dd

#endif
