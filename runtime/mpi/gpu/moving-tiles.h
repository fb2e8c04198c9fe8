// Tiles on devices whose strands take super-steps. Between steps, a tile that has grown too large is halved, and tiles
// move from busy ranks to idle ones. Only the halving shows in results, and it depends on the strands alone.
#ifndef DD_MPI_GPU_MOVING_TILES_H
#define DD_MPI_GPU_MOVING_TILES_H

#include "gpu/host/parcel.h"
#include "mpi/tiles.h"

namespace dd {

class MovingTiles : public Tiles {
 public:
  using Tiles::Tiles;

  Size run(Size limit) override;

 protected:
  // Collective. Comes when the tiles are where they will take the step.
  virtual void prepareStep() {}
  // Counts the time since `start` as work on the tile.
  void charge(Size tile, double start);

 private:
  // In whole numbers, so that all ranks come to the same plan.
  struct Load {
    Size tile;
    int owner;
    Size strands, bytes, nanoseconds;
  };

  TileResult workOn(Size tile) override;
  void gatherLoads();
  bool halveLarge();
  void planMoves();
  void move();
  void pack(Size tile, Bytes &parcel);
  Strands *unpack(const Parcel &parcel);

  List<Load> loads;  // by tile. Between two gatherings, only the times of the own ones grow
};

}  // namespace dd

#endif
