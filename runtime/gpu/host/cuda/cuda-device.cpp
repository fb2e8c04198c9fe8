// A Device on CUDA. The driver loads the program's fat binary. It is looked for only at run time, so a program
// links and starts on a machine that has none.
#include <cuda.h>
#include <dlfcn.h>
#include <string.h>

#include "gpu/host/cuda/memory.h"
#include "gpu/host/cuda/mismatch.h"
#include "gpu/host/cuda/toolkit.h"
#include "gpu/host/choice.h"

namespace dd {

#define DD_DRIVER_FUNCTIONS(X) \
  X(cuGetErrorString)          \
  X(cuModuleLoadData)          \
  X(cuModuleUnload)            \
  X(cuModuleGetFunction)       \
  X(cuFuncGetAttribute)        \
  X(cuDeviceGetName)           \
  X(cuDeviceTotalMem_v2)       \
  X(cuLaunchKernel)            \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor)

// The driver stays loaded for the life of the process, as the CUDA runtime keeps it too.
static void *driverFunction(const char *name) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) fail("no CUDA device: this machine has no NVIDIA driver");
  void *function = dlsym(library, name);
  if (!function) fail("no CUDA device: the NVIDIA driver lacks %s", name);
  return function;
}

struct Driver {
#define DD_POINTER(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(driverFunction(#name));
  DD_DRIVER_FUNCTIONS(DD_POINTER)
};

static int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  cudaDeviceGetAttribute(&value, which, device);
  return value;
}

static void findDevices(const Driver &driver, List<Candidate> &found) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) failForOldDriver();
  if (status != cudaSuccess) fail("no CUDA device: %s", cudaGetErrorString(status));
  if (count == 0) fail("no CUDA device: the driver lists none");
  for (int device = 0; device < count; device++) {
    Candidate candidate = {"", "gpu", attribute(cudaDevAttrIntegrated, device) != 0, 0, 0, nullptr};
    driver.cuDeviceGetName(candidate.name, sizeof candidate.name, device);
    driver.cuDeviceTotalMem_v2(&candidate.memoryBytes, device);
    // The clock rate is asked for only when it is needed, since that takes milliseconds.
    if (count > 1) {
      candidate.speed =
          double(attribute(cudaDevAttrMultiProcessorCount, device)) * attribute(cudaDevAttrClockRate, device);
    }
    found.push(candidate);
  }
}

// Reports and other small reads land in pinned memory, which the device writes sooner.
constexpr Size LandingBytes = 4096;
static_assert(sizeof(dd_report) <= LandingBytes, "a report is read in two halves");

class CudaDevice final : public Device, SharedMemory {
 public:
  explicit CudaDevice(const HardwareChoice &choice) {
    List<Candidate> candidates;
    findDevices(driver, candidates);
    const Chosen chosen = chooseDevice(candidates, choice);
    number = int(chosen.number);
    sharers = chosen.sharers;
    self = candidates[Size(number)];
    activate();
    check(cudaFree(nullptr), "start");
    check(cudaMallocHost(&pinned, LandingBytes), "start");
  }

  ~CudaDevice() override {
    if (landed) cudaEventDestroy(landed);
    cudaFreeHost(pinned);
  }

  void activate() override { check(cudaSetDevice(number), "start"); }
  Size memoryBytes() override { return self.memoryBytes; }
  void poolMemory() override { allocator.usePool(number, self.memoryBytes); }

  SharedMemory *sharedMemory() override { return this; }
  int deviceNumber() const override { return number; }
  SharedBuffer *allocateShared(Size bytes) override { return allocator.share(allocate(bytes), number); }
  void finishWork() override { check(cudaStreamSynchronize(nullptr), "run the program"); }

  Kernels *load(const Program &, Span<const char> code) override { return new CudaKernels(*this, code.items); }

  Handle allocate(Size bytes) override {
    Handle memory = nullptr;
    const cudaError_t status = allocator.allocate(memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // or CUB would find it in another run's next call
      failForMemory(self.name, bytes);
    }
    check(status, "allocate memory");
    return memory;
  }

  void release(Handle memory) noexcept override { allocator.release(memory); }

  void write(Handle to, Size offset, const void *from, Size bytes) override {
    check(cudaMemcpy(at(to, offset), from, bytes, cudaMemcpyHostToDevice), "take data");
  }
  // A kernel's failure shows in the first call that waits for it.
  void read(void *to, Handle from, Size offset, Size bytes) override {
    void *landing = bytes <= LandingBytes ? pinned : to;
    check(cudaMemcpy(landing, at(from, offset), bytes, cudaMemcpyDeviceToHost), "run the program");
    if (landing != to) memcpy(to, landing, bytes);
  }
  void startRead(void *, Handle from, Size bytes) override {
    if (!landed) check(cudaEventCreateWithFlags(&landed, cudaEventDisableTiming), "start");
    check(cudaMemcpyAsync(pinned, from, bytes, cudaMemcpyDeviceToHost), "run the program");
    check(cudaEventRecord(landed), "run the program");
  }
  void finishRead(void *to, Size bytes) override {
    check(cudaEventSynchronize(landed), "run the program");
    memcpy(to, pinned, bytes);
  }
  void copy(Handle to, Size toOffset, Handle from, Size fromOffset, Size bytes) override {
    check(cudaMemcpyAsync(at(to, toOffset), at(from, fromOffset), bytes, cudaMemcpyDeviceToDevice), "copy memory");
  }
  void zero(Handle memory, Size bytes) override { check(cudaMemsetAsync(memory, 0, bytes), "clear memory"); }

  void launchHelper(Kernel helper, Size blocks, Span<const Argument> arguments) override {
    check(cudaLaunchKernel(helperFunction(helper), unsigned(blocks), HelperBlockSize, valuesOf(arguments), 0, nullptr),
          "launch a kernel");
  }

  void scan(Handle words, Size count) override {
    withScratch("scan",
                [&](void *memory, size_t &bytes) { return scanWords(memory, bytes, wordsOf(words), dd_u32(count)); });
  }

  void sort(Handle keys, Handle values, Handle sorted, Size count, int bits) override {
    spareKeys.reserveAmply(count * sizeof(dd_u32));
    withScratch("sort", [&](void *memory, size_t &bytes) {
      return sortPairs(memory, bytes, wordsOf(keys), wordsOf(spareKeys.handle()), wordsOf(values), wordsOf(sorted),
                       dd_u32(count), bits);
    });
  }

  void reduce(Handle words, dd_u32 count, dd_u32 kind, dd_u32 how) override {
    check(reduceWords(static_cast<dd_u64 *>(words), count, kind, how), "reduce");
  }

 private:
  class CudaKernels final : public Kernels {
   public:
    CudaKernels(CudaDevice &device, const char *fatBinary) : device(device), driver(device.driver) {
      device.check(driver.cuModuleLoadData(&module, fatBinary), "load the program");
    }
    ~CudaKernels() override { driver.cuModuleUnload(module); }

    Shape shape() override {
      int largest = 0;
      device.check(driver.cuFuncGetAttribute(&largest, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function(Kernel::run)),
                   "load the program");
      return {unsigned(attribute(cudaDevAttrWarpSize, device.number)), unsigned(largest)};
    }

    Size residentBlocks(unsigned blockSize) override {
      int blocks = 0;
      const CUfunction run = function(Kernel::run);
      device.check(driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, run, int(blockSize), 0),
                   "load the program");
      return Size(blocks) * Size(attribute(cudaDevAttrMultiProcessorCount, device.number));
    }

    void launch(Kernel kernel, Size blocks, unsigned blockSize, Span<const Argument> arguments) override {
      const CUfunction launched = function(kernel);
      void **values = device.valuesOf(arguments);
      device.check(driver.cuLaunchKernel(launched, unsigned(blocks), 1, 1, blockSize, 1, 1, 0, nullptr, values, nullptr),
                   "launch a kernel");
    }

   private:
    CUfunction function(Kernel kernel) {
      CUfunction &found = functions[int(kernel)];
      if (!found) device.check(driver.cuModuleGetFunction(&found, module, nameOf(kernel)), "load the program");
      return found;
    }

    CudaDevice &device;
    const Driver &driver;
    CUmodule module = nullptr;
    CUfunction functions[KernelCount] = {};
  };

  static char *at(Handle memory, Size offset) { return static_cast<char *>(memory) + offset; }
  static dd_u32 *wordsOf(Handle memory) { return static_cast<dd_u32 *>(memory); }

  void check(cudaError_t status, const char *action) const {
    if (status == cudaSuccess) return;
    failIfMismatched(status, self.name, number);
    fail("%s failed to %s: %s", self.name, action, cudaGetErrorString(status));
  }
  void check(CUresult status, const char *action) const {
    if (status == CUDA_SUCCESS) return;
    failIfMismatched(status, self.name, number);
    const char *reason = nullptr;
    driver.cuGetErrorString(status, &reason);
    fail("%s failed to %s: %s", self.name, action, reason ? reason : "unknown error");
  }

  // Valid until the next call. A launch copies the values before it returns.
  void **valuesOf(Span<const Argument> arguments) {
    argumentValues.clear();
    for (const Argument &argument : arguments) argumentValues.push(const_cast<void *>(argument.value));
    return argumentValues.data();
  }

  template <class Algorithm> void withScratch(const char *action, Algorithm algorithm) {
    size_t bytes = 0;
    check(algorithm(nullptr, bytes), action);
    scratch.reserveAmply(bytes + 1);
    check(algorithm(scratch.handle(), bytes), action);
  }

  const Driver driver = {};
  int number;
  Candidate self;
  void *pinned = nullptr;
  cudaEvent_t landed = nullptr;
  CudaAllocator allocator;
  List<void *> argumentValues;
  Buffer scratch{*this}, spareKeys{*this};
};

static Device *openDevice(const HardwareChoice &choice, const Program &) { return new CudaDevice(choice); }

static Hardware *openHardware(const HardwareChoice &choice, ImageCache &images) {
  return openDeviceHardware(choice, images, openDevice);
}

static void listDevices(const Program &, Text &lines) {
  List<Candidate> candidates;
  findDevices(Driver(), candidates);
  describeDevices(candidates, lines);
}

extern const Backend cudaBackend = {openHardware, listDevices, nullptr};

}  // namespace dd
