// The types of an array's samples, and conversion between them by value.
#ifndef DD_CORE_SAMPLES_H
#define DD_CORE_SAMPLES_H

#include "core/memory.h"

namespace dd {

// A Bool is a byte that is 0 or 1.
enum class SampleType { Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Float32, Float64, Bool };

inline int bytesOf(SampleType type) {
  constexpr char bytes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 1};
  return bytes[int(type)];
}
inline bool isReal(SampleType type) { return type == SampleType::Float32 || type == SampleType::Float64; }
const char *nameOf(SampleType type);

// Wide enough for a sample of any integer type.
__extension__ typedef __int128 WideInt;
// Gives false, and stores nothing, if the integer type cannot hold the value.
bool storeInteger(void *to, SampleType type, WideInt value);

// Reals are rounded, and any value but 0 is true. Fails at a value that an integer type cannot hold exactly, or that
// would become infinite. Neither pointer need be aligned.
void convertSamples(const char *from, SampleType fromType, char *to, SampleType toType, Size count);

void swapBytes(char *samples, SampleType type, Size count);
constexpr bool MachineIsBigEndian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

}  // namespace dd

#endif
