// A Device on OpenCL, with the scan, sort and reduction of toolkit.cl.
#include <string.h>

#include "gpu/host/device.h"
#include "gpu/host/opencl/devices.h"

namespace dd {

// As in toolkit.cl: the items that one work-group takes, and the words that it scans.
constexpr Size GroupItems = 256, WordsPerGroup = GroupItems * 16;
constexpr char EndOfToolkit[] = "#define DD_END_OF_TOOLKIT";

// Enough to fill a compute unit of any GPU. OpenCL cannot tell how many really fit, and the rest only wait.
constexpr Size ResidentThreads = 2048;

class OpenClDevice final : public Device {
 public:
  OpenClDevice(const HardwareChoice &choice, const Program &program) {
    List<cl_device_id> devices;
    List<Candidate> candidates;
    findDevices(program, devices, candidates);
    const Chosen chosen = chooseDevice(candidates, choice);
    device = devices[chosen.number];
    self = candidates[chosen.number];
    sharers = chosen.sharers;
    cl_int status;
    context.object = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    check(status, "start");
    queue.object = clCreateCommandQueue(context.object, device, 0, &status);
    check(status, "start");
  }

  ~OpenClDevice() override { clFinish(queue.object); }

  Size memoryBytes() override { return self.memoryBytes; }

  // The code is the toolkit's source, which is the same in every program, and then the program's own.
  Kernels *load(const Program &program, Span<const char> code) override {
    if (const char *problem = problemWith(device, program)) fail("the device %s %s", self.name, problem);
    const char *own = static_cast<const char *>(memmem(code.items, code.count, EndOfToolkit, strlen(EndOfToolkit)));
    if (toolkitSource.size() == 0) toolkitSource.append(code.items, own - code.items);
    return new OpenClKernels(*this, program, {own, Size(code.end() - own)});
  }

  Handle allocate(Size bytes) override {
    cl_int status = CL_INVALID_BUFFER_SIZE;
    const cl_mem memory =
        bytes > self.memoryBytes ? nullptr : clCreateBuffer(context.object, CL_MEM_READ_WRITE, bytes, nullptr, &status);
    if (status == CL_INVALID_BUFFER_SIZE || status == CL_MEM_OBJECT_ALLOCATION_FAILURE) failToAllocate(bytes);
    check(status, "allocate memory");
    return memory;
  }

  void release(Handle memory) noexcept override { clReleaseMemObject(cl_mem(memory)); }

  void write(Handle to, Size offset, const void *from, Size bytes) override {
    check(clEnqueueWriteBuffer(queue.object, cl_mem(to), CL_TRUE, offset, bytes, from, 0, nullptr, nullptr),
          "take data");
  }
  void read(void *to, Handle from, Size offset, Size bytes) override {
    check(clEnqueueReadBuffer(queue.object, cl_mem(from), CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
          "run the program");
  }
  void copy(Handle to, Size toOffset, Handle from, Size fromOffset, Size bytes) override {
    check(clEnqueueCopyBuffer(queue.object, cl_mem(from), cl_mem(to), fromOffset, toOffset, bytes, 0, nullptr, nullptr),
          "copy memory");
  }
  void zero(Handle memory, Size bytes) override {
    const dd_u32 zeros = 0;
    check(clEnqueueFillBuffer(queue.object, cl_mem(memory), &zeros, sizeof zeros, 0, bytes, 0, nullptr, nullptr),
          "clear memory");
  }

  void launchHelper(Kernel helper, Size blocks, Span<const Argument> arguments) override {
    enqueueInAnyGroups(loadKernel(helpers[int(helper)], toolkitProgram(), nameOf(helper)), blocks, HelperBlockSize,
                       arguments);
  }

  void scan(Handle words, Size count) override { scanLevel(words, count, 0); }

  void sort(Handle keys, Handle values, Handle sorted, Size count, int bits) override {
    const Size groups = divideUp(count, GroupItems);
    spareKeys.reserveAmply(count * sizeof(dd_u32));
    digitCounts.reserveAmply(groups * GroupItems * sizeof(dd_u32));
    Handle newKeys = spareKeys.handle(), newValues = sorted;
    for (dd_u32 shift = 0; shift < dd_u32(bits); shift += 8) {
      runGroups(sortCount, "dd_sort_count", groups, dd_u32(count), shift, keys, digitCounts.handle());
      scan(digitCounts.handle(), groups * GroupItems);
      runGroups(sortMove, "dd_sort_move", groups, dd_u32(count), shift, keys, digitCounts.handle(), values, newKeys,
                newValues);
      exchange(keys, newKeys);
      exchange(values, newValues);
    }
    if (values != sorted) copy(sorted, 0, values, 0, count * sizeof(dd_u32));
  }

  void reduce(Handle words, dd_u32 count, dd_u32 number, dd_u32 how) override {
    for (dd_u32 stride = 1; count > 1; stride *= GroupItems) {
      const dd_u32 groups = dd_u32(divideUp(count, GroupItems));
      runGroups(fold, "dd_fold", groups, count, stride, number, how, words);
      count = groups;
    }
  }

 private:
  struct LoadedKernel : Held<cl_kernel, clReleaseKernel> {
    // The most threads in one work-group. It depends on the kernel's registers as well as on the device.
    Size largestGroup = 0;
  };

  // Some drivers give more than the largest allocation that they promise, so that limit only explains a refusal.
  [[noreturn]] void failToAllocate(Size bytes) const {
    const Size largest = deviceInfo<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    if (bytes <= largest || bytes > self.memoryBytes) failForMemory(self.name, bytes);
    fail("too large for one allocation: the program needs %lu MiB in one piece, and the OpenCL driver of %s gives at "
         "most %lu of its %lu MiB at once; use smaller images or fewer strands, or the cuda or parallel target",
         divideUp(bytes, 1 << 20), self.name, largest >> 20, self.memoryBytes >> 20);
  }

  class OpenClKernels final : public Kernels {
   public:
    OpenClKernels(OpenClDevice &owner, const Program &program, Span<const char> source)
        : owner(owner), built(owner.buildStrandCode(program, source)) {}

    Shape shape() override {
      const LoadedKernel &run = find(Kernel::run);
      return {unsigned(owner.kernelInfo(run, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)), unsigned(run.largestGroup)};
    }

    Size residentBlocks(unsigned blockSize) override {
      return deviceInfo<cl_uint>(owner.device, CL_DEVICE_MAX_COMPUTE_UNITS) * divideUp(ResidentThreads, blockSize);
    }

    // The scheduler has fitted `dd_run` to the device.
    void launch(Kernel kernel, Size blocks, unsigned blockSize, Span<const Argument> arguments) override {
      if (kernel == Kernel::run) owner.enqueue(find(kernel), blocks, blockSize, arguments);
      else owner.enqueueInAnyGroups(find(kernel), blocks, blockSize, arguments);
    }

   private:
    const LoadedKernel &find(Kernel kernel) { return owner.loadKernel(kernels[int(kernel)], built.object, nameOf(kernel)); }

    OpenClDevice &owner;
    Held<cl_program, clReleaseProgram> built;
    LoadedKernel kernels[KernelCount];
  };

  cl_program buildStrandCode(const Program &program, Span<const char> source) {
    Text options;
    options.format(
        "-w -DDD_HOST_GLOBAL_BYTES=%d -DDD_HOST_STATE_BYTES=%d -DDD_HOST_LAUNCH_BYTES=%zu -DDD_HOST_REPORT_BYTES=%zu",
        program.globalBytes, program.stateBytes, sizeof(dd_launch), sizeof(dd_report));
    if (deviceInfo<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) {
      options.add(" -cl-fp32-correctly-rounded-divide-sqrt");
    }
    if (tuning(program, Tuning::Registers) > 0 && hasExtension(device, "cl_nv_compiler_options")) {
      options.format(" -cl-nv-maxrregcount=%ld", tuning(program, Tuning::Registers));
    }
    return buildProgram(context.object, device, source.items, source.count, options.string());
  }

  // The toolkit is compiled on its first use, since many programs never need it.
  cl_program toolkitProgram() {
    if (!toolkit.object)
      toolkit.object = buildProgram(context.object, device, toolkitSource.data(), toolkitSource.size(), "-w");
    return toolkit.object;
  }

  Size kernelInfo(const LoadedKernel &kernel, cl_kernel_work_group_info which) const {
    size_t value = 0;
    check(clGetKernelWorkGroupInfo(kernel.object, device, which, sizeof value, &value, nullptr), "load the program");
    return value;
  }

  const LoadedKernel &loadKernel(LoadedKernel &kernel, cl_program owner, const char *name) const {
    if (kernel.object) return kernel;
    cl_int status = CL_SUCCESS;
    kernel.object = clCreateKernel(owner, name, &status);
    check(status, "load the program");
    List<size_t> axisLimits(deviceInfo<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
    check(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, axisLimits.size() * sizeof(size_t), axisLimits.data(),
                          nullptr),
          "load the program");
    kernel.largestGroup = lesser<Size>(kernelInfo(kernel, CL_KERNEL_WORK_GROUP_SIZE), axisLimits[0]);
    return kernel;
  }

  // Halving keeps the size a divisor of the power of two that was wanted.
  static Size fitGroup(const LoadedKernel &kernel, Size wanted) {
    while (wanted > 1 && wanted > kernel.largestGroup) wanted /= 2;
    return wanted;
  }

  void enqueue(const LoadedKernel &kernel, Size blocks, size_t blockSize, Span<const Argument> arguments) {
    for (cl_uint index = 0; index < arguments.count; index++) {
      check(clSetKernelArg(kernel.object, index, arguments[index].bytes, arguments[index].value), "launch a kernel");
    }
    const size_t threads = blocks * blockSize;
    check(clEnqueueNDRangeKernel(queue.object, kernel.object, 1, nullptr, &threads, &blockSize, 0, nullptr, nullptr),
          "launch a kernel");
  }

  // For a kernel that uses only its global index, so that any split into work-groups will do.
  void enqueueInAnyGroups(const LoadedKernel &kernel, Size blocks, Size blockSize, Span<const Argument> arguments) {
    const Size groupSize = fitGroup(kernel, blockSize);
    enqueue(kernel, divideUp(blocks * blockSize, groupSize), groupSize, arguments);
  }

  template <class... T> void runGroups(LoadedKernel &kernel, const char *name, Size groups, T... values) {
    const Argument arguments[] = {{&values, sizeof values}...};
    loadKernel(kernel, toolkitProgram(), name);
    enqueue(kernel, groups, fitGroup(kernel, GroupItems), {arguments, sizeof...(T)});
  }

  void scanLevel(Handle words, Size count, int level) {
    const Size groups = divideUp(count, WordsPerGroup);
    Handle totals = nullptr;
    if (groups > 1) {
      scanTotals[level].reserveAmply(groups * sizeof(dd_u32));
      totals = scanTotals[level].handle();
      runGroups(scanSum, "dd_scan_sum", groups, dd_u32(count), words, totals);
      scanLevel(totals, groups, level + 1);
    }
    runGroups(scanSpread, "dd_scan_spread", groups, dd_u32(count), words, totals);
  }

  cl_device_id device;
  Candidate self;
  Held<cl_context, clReleaseContext> context;
  Held<cl_command_queue, clReleaseCommandQueue> queue;
  Held<cl_program, clReleaseProgram> toolkit;
  List<char> toolkitSource;
  LoadedKernel helpers[KernelCount], scanSum, scanSpread, sortCount, sortMove, fold;
  // Two levels of totals cover 2^36 words.
  Buffer scanTotals[2] = {Buffer(*this), Buffer(*this)};
  Buffer spareKeys{*this}, digitCounts{*this};
};

static Device *openDevice(const HardwareChoice &choice, const Program &program) {
  return new OpenClDevice(choice, program);
}

static Hardware *openHardware(const HardwareChoice &choice, ImageCache &images) {
  return openDeviceHardware(choice, images, openDevice);
}

static void listDevices(const Program &program, Text &lines) {
  List<cl_device_id> devices;
  List<Candidate> candidates;
  findDevices(program, devices, candidates);
  describeDevices(candidates, lines);
}

extern const Backend openclBackend = {openHardware, listDevices, nullptr};

}  // namespace dd
