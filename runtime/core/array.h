// The one array type between the formats and the core: samples, their layout, their place in the world, and an owner.
#ifndef DD_CORE_ARRAY_H
#define DD_CORE_ARRAY_H

#include "core/geometry.h"
#include "core/samples.h"

namespace dd {

class Text;

constexpr int MostAxes = 16;

// All that is known of an array without its samples. It passes unchanged from a reader to a writer.
// Axis 0 is the one that runs fastest in a file.
struct ArrayHeader {
  ArrayAxis &addAxis(Size size, AxisKind kind = AxisKind::Unknown);
  // The number of samples. Fails if no memory could hold them, so that products of sizes and strides cannot overflow.
  Size count() const;
  Size bytes() const { return count() * bytesOf(type); }
  // The sizes for a message, as "3 x 64 x 64".
  const char *describeSizes(Text &text) const;

  SampleType type = SampleType::Float32;
  int rank = 0;
  ArrayAxis axes[MostAxes];
  Geometry geometry;
};

// Where samples lie. Only Heap is the runtime's own to write to, and the CPU cannot read Device.
// Paged samples stay in their file until they are touched: see paged-image.h.
enum class Memory { Heap, Paged, Borrowed, Device };

// Copies of an Array share its samples, on any thread. The last copy releases them.
class Array : public ArrayHeader {
 public:
  Array() = default;
  // Dense, unset samples on the heap.
  static Array allocate(const ArrayHeader &header);
  // Samples that another owns, in the machine's byte order. Null `strides` mean dense.
  // The last copy calls `release(context)`, which may be null; so does a failure here.
  static Array wrap(const ArrayHeader &header, const void *samples, const dd_i64 *strides, Memory memory,
                    void (*release)(void *) = nullptr, void *context = nullptr);

  explicit operator bool() const { return owner.shared != nullptr; }
  Memory memory() const { return owner.shared->memory; }
  // What `wrap` was given.
  void *context() const { return owner.shared->context; }
  // Whether writing to the samples changes nothing that anyone else can see.
  bool isWritable() const;
  // Whether the samples are aligned, and follow one another with axis 0 fastest.
  bool isDense() const;
  void setDenseStrides();

  // Copy `count` samples out of or into the array, from the one that would be number `first` if it were dense.
  void gather(Size first, Size count, char *to) const;
  void scatter(Size first, Size count, const char *from) const;
  // The same values, dense and on the heap.
  Array copy() const;

  char *samples = nullptr;        // the one whose indices are all 0
  dd_i64 strides[MostAxes] = {};  // in bytes; they may be negative or 0

 private:
  struct Shared {
    Memory memory;
    void (*release)(void *);
    void *context;
    long copies;
  };
  struct Owner {
    Owner() = default;
    Owner(const Owner &other);
    Owner(Owner &&other) { exchange(shared, other.shared); }
    Owner &operator=(Owner other) {
      exchange(shared, other.shared);
      return *this;
    }
    ~Owner();

    Shared *shared = nullptr;
  } owner;
};

// Copies `count` samples of so many `bytes` each. The steps are in bytes too.
void copyRun(char *to, dd_i64 toStep, const char *from, dd_i64 fromStep, Size count, int bytes);

// Hands a value on without copying it, as std::move does.
template <class T> T &&moved(T &value) { return static_cast<T &&>(value); }

}  // namespace dd

#endif
