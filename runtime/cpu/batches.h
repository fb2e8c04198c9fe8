// Divides the strands into batches: small enough to keep every thread busy to the end, and made of neighbours.
#ifndef DD_CPU_BATCHES_H
#define DD_CPU_BATCHES_H

#include "cpu/sieve.h"
#include "cpu/worker.h"
#include "core/program.h"

namespace dd {

// The strands are seen as rows, and a batch is a rectangle of them. Where their order must be kept, there is one row.
class Batches {
 public:
  // `rowLength` is that of the last creation iterator if strands may be taken in tiles, else 0.
  Batches(const Program &program, Size strands, Size active, Size rowLength, unsigned threads) : rowLength(strands) {
    const Size lanes = program.strandCode->lanes;
    // Threads wait for the slowest batch. Independent strands differ more in their work, so their batches are smaller.
    Size perThread = threads == 1 ? 1 : program.stepped ? 16 : 32;
    Size wanted = divideUp(greater<Size>(active / (threads * perThread), 1), lanes) * lanes;
    width = lesser<Size>(program.stepped ? wanted * (strands / greater<Size>(active, 1)) : wanted, MaxBatch);
    for (Size side = 32; side >= 4 && height == 1; side /= 2) {
      if (side * side > wanted || side > rowLength || side > strands / rowLength) continue;
      this->rowLength = rowLength;
      width = height = side;
      bandRows = 4;
      // A domain of few rows gets wider tiles, or its batches would be too small to keep the lanes full.
      if (2 * side > strands / rowLength) width = lesser<Size>(wanted, MaxBatch) / (side * side) * side;
    }
    if (program.strandCode->isBrief && height > 1) {
      // The processor fetches long rows ahead, and a few of them still share what a rotated grid reads.
      const Size area = width * height;
      width = lesser(lesser(rowLength, LongRow), area);
      height = area / width;
      bandRows = 1;
    }
    rows = strands == 0 ? 0 : strands / this->rowLength;
    across = divideUp(this->rowLength, greater<Size>(width, 1));
  }

  Size count() const { return across * divideUp(rows, height); }

  // `status` is null if no strand has been created yet, and all are to be taken. `order` is null for their own.
  void fill(Size number, const unsigned char *status, const dd_u32 *order, Batch &batch) const {
    const Size left = number % across * width, right = lesser(left + width, rowLength);
    const Size top = number / across * height, bottom = lesser(top + height, rows);
    batch.isInOrder = !order && height == 1;
    if (batch.isInOrder && status) {
      const Size first = top * rowLength + left;
      const Sieve active(status + first, right - left, DD_SET_ACTIVE);
      active.list(batch.strands, dd_u32(first));
      batch.count = int(active.count());
      return;
    }
    int taken = 0;
    const auto take = [&](Size place) {
      dd_u32 strand = batch.strands[taken] = order ? order[place] : dd_u32(place);
      taken += !status || status[strand] == DD_ACTIVE;
    };
    for (Size band = top; band < bottom; band += bandRows) {
      if (bandRows == 1) {
        for (Size column = left; column < right; column++) take(band * rowLength + column);
        continue;
      }
      for (Size column = left; column < right; column++) {
        for (Size row = band; row < lesser(band + bandRows, bottom); row++) take(row * rowLength + column);
      }
    }
    batch.count = taken;
  }

 private:
  static constexpr Size LongRow = 256;

  Size rowLength, rows;
  Size width, height = 1, across;
  // A tile is taken in bands, column by column. The strands in the lanes then form a square and not a line, so they read
  // fewer samples and branch more alike.
  Size bandRows = 1;
};

}  // namespace dd

#endif
