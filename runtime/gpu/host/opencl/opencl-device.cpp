// A Device on OpenCL, with the scan, sort and reduction of toolkit.cl.
#include <string.h>

#include "gpu/host/choice.h"
#include "gpu/host/device.h"
#include "gpu/host/opencl/api.h"

namespace dd {

// As in toolkit.cl: the items that one work-group takes, and the words that it scans.
constexpr Size GroupItems = 256, WordsPerGroup = GroupItems * 16;
constexpr char EndOfToolkit[] = "#define DD_END_OF_TOOLKIT";

// Enough to fill a compute unit of any GPU. OpenCL cannot tell how many really fit, and the rest only wait.
constexpr Size ResidentThreads = 2048;

static bool hasExtension(cl_device_id device, const char *name) {
  Text extensions;
  addDeviceInfo(device, CL_DEVICE_EXTENSIONS, extensions);
  return strstr(extensions.string(), name) != nullptr;
}

static const char *problemWith(cl_device_id device) {
  if (!deviceInfo<cl_bool>(device, CL_DEVICE_AVAILABLE)) return "is not available";
  if (bool(deviceInfo<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE)) != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)) {
    return "has another byte order than the host";
  }
  if (table.realBytes == sizeof(double) && !hasExtension(device, "cl_khr_fp64")) {
    return "has no double precision; build the program without --double";
  }
  if (hasSequences() && !hasExtension(device, "cl_khr_int64_base_atomics")) {
    return "has no 64-bit atomics, which dynamic sequences need";
  }
  return nullptr;
}

static Candidate describe(cl_device_id device) {
  const cl_device_type type = deviceInfo<cl_device_type>(device, CL_DEVICE_TYPE);
  Candidate candidate = {};
  Text name;
  addDeviceInfo(device, CL_DEVICE_NAME, name);
  snprintf(candidate.name, sizeof candidate.name, "%s", name.string());
  candidate.kind = type & CL_DEVICE_TYPE_GPU ? "gpu" : type & CL_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
  candidate.integrated = deviceInfo<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY);
  candidate.memoryBytes = deviceInfo<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  candidate.speed = double(deviceInfo<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)) *
                    deviceInfo<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  candidate.problem = problemWith(device);
  return candidate;
}

static void findDevices(List<cl_device_id> &devices, List<Candidate> &candidates) {
  // Drivers start on the first call, and some cannot do that on two threads at once.
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  Locked locked(mutex);
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) {
    fail("no OpenCL device: no driver is installed (for the CPU, Debian has pocl-opencl-icd)");
  }
  List<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "start");
  for (const cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0) continue;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.extend(count), nullptr), "start");
  }
  if (devices.size() == 0) fail("no OpenCL device: the installed drivers list none");
  for (const cl_device_id device : devices) candidates.push(describe(device));
}

class OpenClDevice final : public Device {
 public:
  explicit OpenClDevice(const char *choice) {
    List<cl_device_id> devices;
    List<Candidate> candidates;
    findDevices(devices, candidates);
    const Size number = chooseDevice(candidates, choice);
    device = devices[number];
    self = candidates[number];
    cl_int status;
    context.object = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    check(status, "start");
    queue.object = clCreateCommandQueue(context.object, device, 0, &status);
    check(status, "start");
    buildStrandCode();
  }

  ~OpenClDevice() override { clFinish(queue.object); }

  Size memoryBytes() override { return self.memoryBytes; }

  Shape shape() override {
    const LoadedKernel &run = find(Kernel::run);
    return {unsigned(kernelInfo(run, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)), unsigned(run.largestGroup)};
  }

  Size residentBlocks(unsigned blockSize) override {
    return deviceInfo<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS) * divideUp(ResidentThreads, blockSize);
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

  void launch(Kernel kernel, Size blocks, unsigned blockSize, Span<const Argument> arguments) override {
    const LoadedKernel &loaded = find(kernel);
    // The scheduler fits `dd_run` to the device. The other kernels only use their global index, so any split will do.
    const Size groupSize = kernel == Kernel::run ? blockSize : fitGroup(loaded, blockSize);
    enqueue(loaded, divideUp(blocks * blockSize, groupSize), groupSize, arguments);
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

  static const char *strandCode() {
    const void *found =
        memmem(dd_device_code, Size(dd_device_code_end - dd_device_code), EndOfToolkit, strlen(EndOfToolkit));
    return static_cast<const char *>(found);
  }

  void buildStrandCode() {
    Text options;
    options.format(
        "-w -DDD_HOST_GLOBAL_BYTES=%d -DDD_HOST_STATE_BYTES=%d -DDD_HOST_LAUNCH_BYTES=%zu -DDD_HOST_REPORT_BYTES=%zu",
        table.globalBytes, table.stateBytes, sizeof(dd_launch), sizeof(dd_report));
    if (deviceInfo<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) {
      options.add(" -cl-fp32-correctly-rounded-divide-sqrt");
    }
    if (tuning(Tuning::Registers) > 0 && hasExtension(device, "cl_nv_compiler_options")) {
      options.format(" -cl-nv-maxrregcount=%ld", tuning(Tuning::Registers));
    }
    const char *source = strandCode();
    program.object = buildProgram(context.object, device, source, Size(dd_device_code_end - source), options.string());
  }

  // Many programs never need it.
  cl_program toolkitProgram() {
    if (!toolkit.object)
      toolkit.object = buildProgram(context.object, device, dd_device_code, Size(strandCode() - dd_device_code), "-w");
    return toolkit.object;
  }

  Size kernelInfo(const LoadedKernel &kernel, cl_kernel_work_group_info which) const {
    size_t value = 0;
    check(clGetKernelWorkGroupInfo(kernel.object, device, which, sizeof value, &value, nullptr), "load the program");
    return value;
  }

  const LoadedKernel &load(LoadedKernel &kernel, cl_program owner, const char *name) const {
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

  const LoadedKernel &find(Kernel kernel) {
    return load(kernels[int(kernel)], isHelper(kernel) ? toolkitProgram() : program.object, nameOf(kernel));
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

  template <class... T> void runGroups(LoadedKernel &kernel, const char *name, Size groups, T... values) {
    const Argument arguments[] = {{&values, sizeof values}...};
    load(kernel, toolkitProgram(), name);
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
  Held<cl_program, clReleaseProgram> program, toolkit;
  LoadedKernel kernels[KernelCount], scanSum, scanSpread, sortCount, sortMove, fold;
  // Two levels of totals cover 2^36 words.
  Buffer scanTotals[2] = {Buffer(*this), Buffer(*this)};
  Buffer spareKeys{*this}, digitCounts{*this};
};

Device *openDevice(const char *choice) { return new OpenClDevice(choice); }

void listDevices(Text &lines) {
  List<cl_device_id> devices;
  List<Candidate> candidates;
  findDevices(devices, candidates);
  describeDevices(candidates, lines);
}

}  // namespace dd
