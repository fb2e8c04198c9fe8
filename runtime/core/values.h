// Scalars as they lie in memory, in the program's precision.
#ifndef DD_CORE_VALUES_H
#define DD_CORE_VALUES_H

#include "core/error.h"
#include "core/samples.h"
#include "core/description.h"

namespace dd {

template <class T> T loadAs(const void *from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T> void storeAs(void *to, T value) { __builtin_memcpy(to, &value, sizeof value); }

inline int bytesOf(const Description &program, Scalar scalar) {
  if (scalar == Scalar::Real) return program.realBytes;
  if (scalar == Scalar::Int) return program.intBytes;
  return scalar == Scalar::Bool ? sizeof(dd_bool) : sizeof(dd_string);
}

// Of one element, if the type is dynamic.
inline int bytesOf(const Description &program, const DataType &type) {
  return bytesOf(program, type.scalar) * type.components;
}

inline SampleType sampleTypeOf(const Description &program, Scalar scalar) {
  if (scalar == Scalar::Real) return program.realBytes == 8 ? SampleType::Float64 : SampleType::Float32;
  if (scalar == Scalar::Int) return program.intBytes == 8 ? SampleType::Int64 : SampleType::Int32;
  if (scalar == Scalar::Bool) return SampleType::Bool;
  fail("an array cannot hold strings");
}

inline bool isMatrix(const DataType &type) { return type.axis == Axis::Matrix2 || type.axis == Axis::Matrix3; }

inline double loadReal(const Description &program, const void *from) {
  return program.realBytes == 8 ? loadAs<double>(from) : loadAs<float>(from);
}

inline void storeReal(const Description &program, void *to, double value) {
  if (program.realBytes == 8) storeAs(to, value);
  else storeAs(to, float(value));
}

inline void storeInt(const Description &program, void *to, dd_i64 value) {
  if (program.intBytes == 8) storeAs(to, value);
  else storeAs(to, dd_i32(value));
}

}  // namespace dd

#endif
