// Converts samples by value.
#include "core/samples.h"

#include "core/error.h"

namespace dd {

const char *nameOf(SampleType type) {
  static const char *const names[] = {"int8",  "uint8",  "int16", "uint16", "int32", "uint32",
                                      "int64", "uint64", "float", "double", "bool"};
  return names[int(type)];
}

template <class T> static T sampleAt(const char *samples, Size index) {
  T value;
  __builtin_memcpy(&value, samples + index * sizeof value, sizeof value);
  return value;
}

template <class T> static void setSample(void *samples, Size index, T value) {
  __builtin_memcpy(static_cast<char *>(samples) + index * sizeof value, &value, sizeof value);
}

bool storeInteger(void *to, SampleType type, WideInt value) {
  bool isSigned =
      type == SampleType::Int8 || type == SampleType::Int16 || type == SampleType::Int32 || type == SampleType::Int64;
  WideInt limit = type == SampleType::Bool ? 2 : WideInt(1) << (8 * bytesOf(type) - isSigned);
  if (value >= limit || value < (isSigned ? -limit : 0)) return false;
  switch (bytesOf(type)) {
    case 1: setSample(to, 0, static_cast<unsigned char>(value)); break;
    case 2: setSample(to, 0, static_cast<unsigned short>(value)); break;
    case 4: setSample(to, 0, dd_u32(value)); break;
    default: setSample(to, 0, dd_u64(value));
  }
  return true;
}

[[noreturn]] static void failToFit(double value, SampleType type) {
  fail("its value %.15g does not fit the type %s, in which the program holds it", value, nameOf(type));
}

// A long double holds every sample exactly, which a double would not for 64-bit integers.
__attribute__((noinline)) static void storeExactly(char *to, SampleType type, long double value) {
  if (type == SampleType::Bool) value = value != 0;
  bool isWhole = __builtin_fabsl(value) < 1e30L && static_cast<long double>(WideInt(value)) == value;
  if (!isWhole || !storeInteger(to, type, WideInt(value))) failToFit(double(value), type);
}

template <class From> static void convertFrom(const char *from, char *to, SampleType type, Size count) {
  if (type == SampleType::Float32) {
    for (Size index = 0; index < count; index++) setSample(to, index, float(sampleAt<From>(from, index)));
  } else if (type == SampleType::Float64) {
    for (Size index = 0; index < count; index++) setSample(to, index, double(sampleAt<From>(from, index)));
  } else {
    for (Size index = 0; index < count; index++)
      storeExactly(to + index * bytesOf(type), type, sampleAt<From>(from, index));
  }
}

static void checkOverflow(const char *doubles, const char *floats, Size count) {
  for (Size index = 0; index < count; index++) {
    double value = sampleAt<double>(doubles, index);
    if (__builtin_isinf(sampleAt<float>(floats, index)) && !__builtin_isinf(value))
      failToFit(value, SampleType::Float32);
  }
}

void convertSamples(const char *from, SampleType fromType, char *to, SampleType toType, Size count) {
  if (count == 0) return;
  if (fromType == toType) return void(__builtin_memcpy(to, from, count * bytesOf(toType)));
  switch (fromType) {
    case SampleType::Int8: return convertFrom<signed char>(from, to, toType, count);
    case SampleType::Bool:
    case SampleType::UInt8: return convertFrom<unsigned char>(from, to, toType, count);
    case SampleType::Int16: return convertFrom<short>(from, to, toType, count);
    case SampleType::UInt16: return convertFrom<unsigned short>(from, to, toType, count);
    case SampleType::Int32: return convertFrom<dd_i32>(from, to, toType, count);
    case SampleType::UInt32: return convertFrom<dd_u32>(from, to, toType, count);
    case SampleType::Int64: return convertFrom<dd_i64>(from, to, toType, count);
    case SampleType::UInt64: return convertFrom<dd_u64>(from, to, toType, count);
    case SampleType::Float32: return convertFrom<float>(from, to, toType, count);
    case SampleType::Float64:
      convertFrom<double>(from, to, toType, count);
      if (toType == SampleType::Float32) checkOverflow(from, to, count);
  }
}

void swapBytes(char *samples, SampleType type, Size count) {
  int bytes = bytesOf(type);
  for (Size index = 0; index < count && bytes > 1; index++) {
    if (bytes == 2) setSample(samples, index, __builtin_bswap16(sampleAt<unsigned short>(samples, index)));
    else if (bytes == 4) setSample(samples, index, __builtin_bswap32(sampleAt<dd_u32>(samples, index)));
    else setSample(samples, index, __builtin_bswap64(sampleAt<dd_u64>(samples, index)));
  }
}

}  // namespace dd
