// Builds the spatial index: the shared columns as a step begins, sorted by the cell that each strand lies in.
// The result depends on the strands and the radius alone, never on the number of threads.
#ifndef DD_CPU_INDEX_H
#define DD_CPU_INDEX_H

#include "cpu/store.h"

namespace dd {

// What the cells are chosen from. Under MPI it describes the strands of all ranks, so that all choose alike.
struct Survey {
  static constexpr Size Samples = 48;

  // Takes the samples that lie in the store, whose first strand has this place among all. The others stay NaN.
  Survey(const Store &store, Size firstPlace, Size strands, double radius);

  Size strands;
  double radius;  // of a typical query, or 0 if none is known
  double positions[3][Samples];
};

class Index : NoCopy {
 public:
  explicit Index(const Program &program);

  // With few strands, or without space partition, there is one cell, and queries see the strands in their order.
  bool usesCells(Size strands) const;

  // A grid in which queries find nothing and note their radius.
  Grid forDryRun(const Store &store);
  // If it `mayNarrow`, a store that has a part of the surveyed strands gets a grid that wraps around sooner. That changes
  // nothing for a query that crosses fewer cells than a narrowed axis has.
  Grid build(const Store &store, const Survey &survey, Pool &pool, bool mayNarrow = false);
  dd_u32 cellsOn(int axis) const { return grid.mask[axis] + 1; }
  bool isNarrowed(int axis) const { return narrowed[axis]; }
  // All strands of the last build, the dead too.
  const dd_u32 *strandsByCell() const { return sorted.data(); }

 private:
  Size sharedBefore(int end) const;
  double roundToReal(double value) const { return program.realBytes == 8 ? value : float(value); }
  void makeRoom(const Store &store);
  void chooseCells(const Store &store, const Survey &survey, bool mayNarrow);
  void narrow(const Store &store, double width, int *bits);
  template <class Real> void findBuckets(const Store &store, Size begin, Size end, dd_u32 *binCounts);
  void sortBin(Size bin, Size begin, Size end);
  template <class Real> void copyPositions(Size begin, Size end);
  void copyShared(const Store &store, Size begin, Size end);

  const Program &program;
  Grid grid = {};
  bool narrowed[3] = {};
  Size buckets = 1;
  // Strands are sorted first into bins of consecutive buckets, then each bin by itself. The last bin holds the dead
  // and those whose position is not finite, which no query finds.
  int binShift = 0;
  Size bins = 0;

  List<dd_u32> bucketOf;  // once a strand is sorted, its place instead
  List<dd_u32> binned, sorted, starts;
  List<dd_u32> cursors;  // for each share of the strands, where its next one of each bin goes
  Size stride = 0;  // of the records
  List<char> records, positions;
};

}  // namespace dd

#endif
