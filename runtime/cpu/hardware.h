// What the CPU targets' hardware has in common: a pool of threads, which also makes the maps of empty space.
#ifndef DD_CPU_HARDWARE_H
#define DD_CPU_HARDWARE_H

#include "core/backend.h"
#include "cpu/pool.h"

namespace dd {

class CpuHardware : public Hardware {
 public:
  explicit CpuHardware(unsigned threads) : pool(threads) {}

  Array measureTiles(ResidentImage &image, const dd_block_test &test) override;
  Array mapBounds(const Array &tileRanges, const dd_block_test &test) override;
  ClearanceMap mapClearance(const Array &tileRanges, const dd_block_test &test) override;

 protected:
  Pool pool;
};

}  // namespace dd

#endif
