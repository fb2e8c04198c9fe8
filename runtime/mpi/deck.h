// The tiles that no rank has yet, and the choice of which rank gets which.
#ifndef DD_MPI_DECK_H
#define DD_MPI_DECK_H

#include "core/memory.h"

namespace dd {

class Deck : NoCopy {
 public:
  static constexpr Size None = ~Size(0);

  // Tiles go out in order, so that printed text need not wait long. With `keepsNeighbours` each rank instead works through
  // a stretch of its own, and so reads only one part of a paged image.
  Deck(Size tiles, int ranks, bool keepsNeighbours);

  // Gives another tile for the rank, or None if it has enough or none is left.
  Size draw(int rank);
  void noteFinished(int rank) { held[rank]--; }
  void discardFrom(Size tile);

 private:
  struct Stretch {
    Size next, end;
  };

  void takeHalfOfLongest(Stretch &empty);

  List<Stretch> stretches;  // one for each rank, or one for all
  List<int> held;           // by rank: its unfinished tiles
};

}  // namespace dd

#endif
