// Finds the values of a probe for which its tests turn out as they do in empty space.
#ifndef DD_CORE_THRESHOLDS_H
#define DD_CORE_THRESHOLDS_H

#include "core/description.h"
#include "include/skipping/blocks.h"

namespace dd {

// The value that a link of a rule has beside the probe's.
double sharedOperand(const Description &program, const SkipLink &link, const char *globals);

// Fills two ranges, which may be equal, and gives false if there is none. `operands` has one for each link.
bool findEmptyValues(const SkipRule &rule, const double *operands, dd_range (&empty)[2]);

}  // namespace dd

#endif
