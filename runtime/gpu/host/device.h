// All that differs between CUDA and OpenCL on the host. Work is done in the order in which it is asked for, and only
// `read` waits for it. Each function throws an Error of one line if the device refuses.
#ifndef DD_GPU_HOST_DEVICE_H
#define DD_GPU_HOST_DEVICE_H

#include "gpu/kernels/launch.h"
#include "core/backend.h"

namespace dd {

// The numbers that src/targets/gpu/index.ts puts in the description.
enum class Tuning {
  StepsPerLaunch,
  Permute,
  GlobalQueue,
  BlockSize,
  BlockBound,
  GridSize,
  GlobalsByValue,
  Registers,
  SpawnsSeveral,
  QuietTerms,
  TermsSeeChanges,
  BrickWindow
};
inline dd_i64 tuning(const Program &program, Tuning which) { return program.tuning[Size(which)]; }

// A CUDA pointer or a cl_mem.
typedef void *Handle;

// The kernels of gpu/kernels/entries.h, then those of gpu/kernels/helpers.h.
#define DD_PROGRAM_KERNELS(X) X(run) X(terms) X(adopt) X(bin) X(gather)
#define DD_HELPERS(X)                                                                   \
  X(enrol) X(kill) X(compact) X(enter) X(measure) X(unpack) X(forward) X(move) X(filter) \
  X(survey) X(bound) X(mark_empty) X(spread_distances) X(enclose) X(footprint) X(pick_out) X(follow)

#define DD_ENUMERATOR(name) name,
enum class Kernel { DD_PROGRAM_KERNELS(DD_ENUMERATOR) DD_HELPERS(DD_ENUMERATOR) };

const char *nameOf(Kernel kernel);

constexpr int KernelCount = int(Kernel::follow) + 1;
constexpr unsigned HelperBlockSize = 256;

struct Argument {
  const void *value;
  Size bytes;
};

// How the device would like `dd_run` to be launched.
struct Shape {
  unsigned warp;          // threads that run in step
  unsigned largestBlock;  // for this kernel
};

// One program's kernels, loaded on a device. They do not depend on the program's memory, so they may outlive it.
class Kernels : NoCopy {
 public:
  virtual ~Kernels() = default;

  virtual Shape shape() = 0;
  // How many blocks of `dd_run` fill the device.
  virtual Size residentBlocks(unsigned blockSize) = 0;
  virtual void launch(Kernel kernel, Size blocks, unsigned blockSize, Span<const Argument> arguments) = 0;
};

class Device : NoCopy {
 public:
  virtual ~Device() = default;

  // Comes before other calls whenever the calling thread may have changed.
  virtual void activate() {}
  // The same before memory is freed. It does not throw, since a device that is lost has nothing left to free.
  void activateQuietly() noexcept;

  // Asks it to keep freed memory at hand, as suits a session that serves many runs. Comes before any is allocated.
  virtual void poolMemory() {}
  virtual SharedMemory *sharedMemory() { return nullptr; }

  virtual Size memoryBytes() = 0;
  // `code` is a copy of the program's device code, which outlives the result.
  virtual Kernels *load(const Program &program, Span<const char> code) = 0;

  virtual Handle allocate(Size bytes) = 0;
  virtual void release(Handle memory) noexcept = 0;
  virtual void write(Handle to, Size offset, const void *from, Size bytes) = 0;
  virtual void read(void *to, Handle from, Size offset, Size bytes) = 0;
  // A small read in two halves. Work that is asked for in between keeps the device busy while the host looks at the bytes.
  // No other read may come in between.
  virtual void startRead(void *to, Handle from, Size bytes) { read(to, from, 0, bytes); }
  virtual void finishRead(void *, Size) {}
  virtual void copy(Handle to, Size toOffset, Handle from, Size fromOffset, Size bytes) = 0;
  // Clears the first bytes, a multiple of four.
  virtual void zero(Handle memory, Size bytes) = 0;

  virtual void launchHelper(Kernel helper, Size blocks, Span<const Argument> arguments) = 0;

  // Replaces each of `count` 32-bit words by the sum of those before it.
  virtual void scan(Handle words, Size count) = 0;
  // Writes the 32-bit `values` to `sorted` in the order of the low `bits` of their keys, keeping ties in order.
  // It may overwrite the keys and the values.
  virtual void sort(Handle keys, Handle values, Handle sorted, Size count, int bits) = 0;
  // Folds at least one 64-bit word with `dd_combine`, in a fixed tree, into the first.
  virtual void reduce(Handle words, dd_u32 count, dd_u32 number, dd_u32 how) = 0;

  // Runs a helper kernel on at least so many threads. The arguments must have exactly the types of its parameters.
  template <class... T> void runHelper(Kernel helper, Size threads, T... values) {
    const Argument arguments[] = {{&values, sizeof values}...};
    if (threads > 0) launchHelper(helper, divideUp(threads, HelperBlockSize), {arguments, sizeof...(T)});
  }

  // How much more may be allocated only to save allocating later.
  Size spareBytes() { return memoryBytes() / 16 - lesser(__atomic_load_n(&heldBytes, __ATOMIC_RELAXED), memoryBytes() / 16); }

  ImageCache *images = nullptr;  // the session's
  unsigned sharers = 1;          // the ranks of an MPI job that use it
  Size heldBytes = 0;            // by all Buffers, of which some are freed on other threads
};

// Opens the device that `choice` names as the user typed it; if that is empty, the best that can run the program.
typedef Device *OpenDevice(const HardwareChoice &choice, const Program &program);
// The hardware of a session, which opens its device for the first program that it runs.
Hardware *openDeviceHardware(const HardwareChoice &choice, ImageCache &images, OpenDevice *open);

[[noreturn]] void failForMemory(const char *device, Size bytes);
// Like requireMemory, for the whole of the device's memory.
void requireDeviceMemory(Device &device, double bytes, const char *subject, const char *remedy);

// Whether the program has a dynamic sequence anywhere that strands can see.
bool hasSequences(const Program &program);

// The value of a word that holds the bits of one of the program's reals.
double realOfBits(const Program &program, dd_u64 word);

// Owns a piece of device memory, or none.
class Buffer : NoCopy {
 public:
  explicit Buffer(Device &device, Size bytes = 0) : device(device) { reserve(bytes); }
  ~Buffer() { clear(); }

  const Handle &handle() const { return memory; }
  Size size() const { return bytes; }

  // These make it hold at least so many bytes. Only `grow` keeps any contents: the first `kept` bytes.
  void reserve(Size wanted);
  void reserveAmply(Size wanted) { reserve(wanted > bytes ? wanted + wanted / 2 : wanted); }
  void grow(Size wanted, Size kept);
  void clear();
  void swap(Buffer &other);

  void write(Size offset, const void *from, Size count);
  void zero(Size count);
  template <class T> T read(Size offset = 0) const {
    T value;
    device.read(&value, memory, offset, sizeof value);
    return value;
  }
  // Gives the sink `count` values of `valueBytes` each, a piece at a time.
  void readInto(Size offset, Size count, Size valueBytes, Sink &sink) const;

 private:
  Device &device;
  Handle memory = nullptr;
  Size bytes = 0;
};

// An array of unset samples, in a buffer of its own. Its `samples` is the buffer's Handle.
Array allocateArray(Device &device, const ArrayHeader &header);
// Copies a dense array into such a buffer.
Array upload(Device &device, const Array &array);

}  // namespace dd

#endif
