// Which rank holds which range of the strands. It moves the boundaries to even out the work, and the strands with them.
#ifndef DD_MPI_CPU_PARTITION_H
#define DD_MPI_CPU_PARTITION_H

#include "cpu/store.h"
#include "mpi/ranks.h"

namespace dd {

// One rank's store after a step: its old strands, then those that they have just made.
struct Load {
  Size old, born;
  double seconds;  // that the step took
};

// A *place* is a strand's number among those of all ranks.
class Partition : NoCopy {
 public:
  Partition(Ranks &ranks, Store &store) : ranks(ranks), store(store) {}

  // Gives all ranks equal ranges.
  void divide(Size strands);
  // Collective. New strands take their places after all the old ones. Gives whether any strands have moved.
  bool update(const List<Load> &loads, bool mayBalance);

  Size total() const { return bounds[ranks.count()]; }
  Size firstPlace() const { return bounds[ranks.own()]; }
  Size sizeOf(int rank) const { return bounds[rank + 1] - bounds[rank]; }
  int ownerOf(Size place) const;

 private:
  bool isUneven(const List<Load> &loads) const;
  void chooseBounds(const List<Load> &loads, Size old, Size born);
  void move(const List<Load> &loads, Size old);

  Ranks &ranks;
  Store &store;
  List<Size> bounds;     // each rank's first place, and then the total
  List<double> seconds;  // for each rank, since strands last moved
};

}  // namespace dd

#endif
