// Scalars as they lie in memory, in the program's precision.
#ifndef DD_CORE_VALUES_H
#define DD_CORE_VALUES_H

#include "core/error.h"
#include "core/samples.h"
#include "core/table.h"

namespace dd {

template <class T> T loadAs(const void *from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T> void storeAs(void *to, T value) { __builtin_memcpy(to, &value, sizeof value); }

inline int bytesOf(Scalar scalar) {
  if (scalar == Scalar::Real) return table.realBytes;
  if (scalar == Scalar::Int) return table.intBytes;
  return scalar == Scalar::Bool ? sizeof(dd_bool) : sizeof(dd_string);
}

// Of one element, if the type is dynamic.
inline int bytesOf(const DataType &type) { return bytesOf(type.scalar) * type.components; }

inline SampleType sampleTypeOf(Scalar scalar) {
  if (scalar == Scalar::Real) return table.realBytes == 8 ? SampleType::Float64 : SampleType::Float32;
  if (scalar == Scalar::Int) return table.intBytes == 8 ? SampleType::Int64 : SampleType::Int32;
  if (scalar == Scalar::Bool) return SampleType::Bool;
  fail("an array cannot hold strings");
}

inline bool isMatrix(const DataType &type) { return type.axis == Axis::Matrix2 || type.axis == Axis::Matrix3; }

inline void storeReal(void *to, double value) {
  if (table.realBytes == 8) storeAs(to, value);
  else storeAs(to, float(value));
}

inline void storeInt(void *to, dd_i64 value) {
  if (table.intBytes == 8) storeAs(to, value);
  else storeAs(to, dd_i32(value));
}

inline double loadReal(const void *from) { return table.realBytes == 8 ? loadAs<double>(from) : loadAs<float>(from); }
inline dd_i64 loadInt(const void *from) { return table.intBytes == 8 ? loadAs<dd_i64>(from) : loadAs<dd_i32>(from); }

}  // namespace dd

#endif
