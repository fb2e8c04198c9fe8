// Counts the copies of an array, and walks its samples in any layout.
#include "core/array.h"

#include "core/error.h"
#include "core/paged-image.h"
#include "core/text.h"

namespace dd {

ArrayAxis &ArrayHeader::addAxis(Size size, AxisKind kind) {
  if (rank == MostAxes) fail("an array cannot have more than %d axes", MostAxes);
  ArrayAxis &axis = axes[rank++] = ArrayAxis();
  axis.size = size;
  axis.kind = kind;
  return axis;
}

Size ArrayHeader::count() const {
  Size product = 1;
  for (int axis = 0; axis < rank; axis++) {
    if (!__builtin_mul_overflow(product, axes[axis].size, &product) && product >> 56 == 0) continue;
    Text sizes;
    fail("its sizes, %s, are beyond any memory", describeSizes(sizes));
  }
  return product;
}

const char *ArrayHeader::describeSizes(Text &text) const {
  for (int axis = 0; axis < rank; axis++) text.format(axis ? " x %lu" : "%lu", axes[axis].size);
  return text.string();
}

Array::Owner::Owner(const Owner &other) : shared(other.shared) {
  if (shared) __atomic_add_fetch(&shared->copies, 1, __ATOMIC_RELAXED);
}

Array::Owner::~Owner() {
  if (!shared || __atomic_sub_fetch(&shared->copies, 1, __ATOMIC_ACQ_REL) > 0) return;
  if (shared->release) shared->release(shared->context);
  delete shared;
}

Array Array::allocate(const ArrayHeader &header) {
  char *samples = static_cast<char *>(reallocate(nullptr, header.bytes(), 1));
  return wrap(header, samples, nullptr, Memory::Heap, [](void *memory) { __builtin_free(memory); }, samples);
}

Array Array::wrap(const ArrayHeader &header, const void *samples, const dd_i64 *strides, Memory memory,
                  void (*release)(void *), void *context) {
  Array array;
  try {
    header.count();
    array.owner.shared = new Shared{memory, release, context, 1};
  } catch (...) {
    if (release) release(context);
    throw;
  }
  static_cast<ArrayHeader &>(array) = header;
  array.samples = static_cast<char *>(const_cast<void *>(samples));
  if (strides) __builtin_memcpy(array.strides, strides, header.rank * sizeof *strides);
  else array.setDenseStrides();
  return array;
}

bool Array::isWritable() const {
  return memory() == Memory::Heap && __atomic_load_n(&owner.shared->copies, __ATOMIC_ACQUIRE) == 1;
}

bool Array::isDense() const {
  dd_i64 stride = bytesOf(type);
  for (int axis = 0; axis < rank; stride *= axes[axis++].size) {
    if (axes[axis].size > 1 && strides[axis] != stride) return false;
  }
  return reinterpret_cast<Size>(samples) % bytesOf(type) == 0;
}

void Array::setDenseStrides() {
  dd_i64 stride = bytesOf(type);
  for (int axis = 0; axis < rank; stride *= axes[axis++].size) strides[axis] = stride;
}

template <int Bytes> static void copySpaced(char *to, dd_i64 toStep, const char *from, dd_i64 fromStep, Size count) {
  for (dd_i64 index = 0; index < dd_i64(count); index++)
    __builtin_memcpy(to + index * toStep, from + index * fromStep, Bytes);
}

void copyRun(char *to, dd_i64 toStep, const char *from, dd_i64 fromStep, Size count, int bytes) {
  if (toStep == bytes && fromStep == bytes) __builtin_memcpy(to, from, count * bytes);
  else if (bytes == 1) copySpaced<1>(to, toStep, from, fromStep, count);
  else if (bytes == 2) copySpaced<2>(to, toStep, from, fromStep, count);
  else if (bytes == 4) copySpaced<4>(to, toStep, from, fromStep, count);
  else copySpaced<8>(to, toStep, from, fromStep, count);
}

// Copies between the array and dense memory, in runs of evenly spaced samples.
static void copyRuns(const Array &array, Size first, Size count, char *dense, bool intoArray) {
  if (array.memory() == Memory::Device) fail("its samples are on a device, where the CPU cannot convert them");
  int bytes = bytesOf(array.type), outer = 0;
  Size length = 1;
  dd_i64 step = bytes;
  for (; outer < array.rank; length *= array.axes[outer++].size) {
    if (length == 1) step = array.strides[outer];
    else if (array.axes[outer].size > 1 && array.strides[outer] != step * dd_i64(length)) break;
  }
  while (count > 0) {
    char *spaced = array.samples + dd_i64(first % length) * step;
    Size rest = first / length, run = lesser(count, length - first % length);
    for (int axis = outer; axis < array.rank; rest /= array.axes[axis++].size) {
      spaced += dd_i64(rest % array.axes[axis].size) * array.strides[axis];
    }
    if (intoArray) copyRun(spaced, step, dense, bytes, run, bytes);
    else copyRun(dense, bytes, spaced, step, run, bytes);
    dense += run * bytes;
    first += run;
    count -= run;
  }
}

void Array::gather(Size first, Size count, char *to) const {
  if (memory() == Memory::Paged) PagedImage::of(*this).read(first * bytesOf(type), count * bytesOf(type), to);
  else copyRuns(*this, first, count, to, false);
}

void Array::scatter(Size first, Size count, const char *from) const {
  copyRuns(*this, first, count, const_cast<char *>(from), true);
}

Array Array::copy() const {
  Array result = allocate(*this);
  gather(0, count(), result.samples);
  if (memory() == Memory::Paged) PagedImage::of(*this).check();
  return result;
}

}  // namespace dd
