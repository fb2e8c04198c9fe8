// The *halo* of a rank: copies of the shared state of other ranks' strands that its own queries may find.
#ifndef DD_MPI_CPU_HALO_H
#define DD_MPI_CPU_HALO_H

#include "cpu/index.h"
#include "mpi/ranks.h"

namespace dd {

class Halo : NoCopy {
 public:
  Halo(Ranks &ranks, const Store &store) : ranks(ranks), store(store) {}

  // What a rank has to offer, and the box in which it wants to see strands.
  struct Bounds {
    Box living, wanted;
  };

  // This rank wants all of space unless the step `mayBeUndone`.
  Bounds predict(bool mayBeUndone, double radius);
  // Collective. Adds the other ranks' samples.
  void complete(Survey &survey);
  // Collective. Takes each rank's bounds.
  void exchange(const List<Bounds> &all);
  // Indexes the own strands and the halo together. The grid's `places` are those of the own strands.
  Grid index(Index &index, const Survey &survey, Pool &pool);
  const dd_u32 *ownByCell() const { return byCell.data(); }

  // The same on all ranks.
  bool mayFallShort() const { return isPredicted; }
  // Whether the step's queries have found what they would among all strands. If not, the next prediction is wider.
  bool sufficed(const Objects<Worker> &workers, const Index &index);

 private:
  template <class Real> void measure();
  void select(const Box &box, const Bytes &footprint, List<dd_u32> &strands) const;
  template <class Real> void selectInBox(const Box &box, Size begin, Size end, List<dd_u32> &strands) const;
  void pack(const List<dd_u32> &strands, Bytes &message) const;
  void unpack(const Bytes &message);
  void addOwn();

  Ranks &ranks;
  const Store &store;
  const Program &program = store.program;
  const bool hasSequences = program.hasSequenceColumn();  // undoing a step would mean copying them all beforehand
  bool isPredicted = false, mayNarrow = true;
  bool hasFootprint = false, areCentred = true;  // all queries so far, on their strands
  int shortfalls = 0;  // in a row
  double margin = 0;   // how far queries have lately looked beyond the strands that made them
  double reach = 0;    // and how far they may in this step
  Box living, active, wanted;
  List<Box> stretches;  // around the living strands, a few at a time
  // The halo and the own strands, in the order of their places. Only the shared columns are filled.
  Store seen{program};
  Size firstOwn = 0;
  List<dd_u32> byCell;
};

}  // namespace dd

#endif
