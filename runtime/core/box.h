// A part of space between two corners.
#ifndef DD_CORE_BOX_H
#define DD_CORE_BOX_H

#include "core/memory.h"

namespace dd {

// It starts out empty.
struct Box {
  double low[3] = {__builtin_inf(), __builtin_inf(), __builtin_inf()};
  double high[3] = {-__builtin_inf(), -__builtin_inf(), -__builtin_inf()};

  void add(int axis, double least, double most) {
    low[axis] = lesser(low[axis], least);
    high[axis] = greater(high[axis], most);
  }
};

}  // namespace dd

#endif
