// Builds OpenCL programs, and keeps their binaries between runs.
//
// A cache file holds the whole key (device, driver, options and source), a checksum and the binary, so a stale or
// damaged file is never used. Keys share a fixed number of file names, so the folder cannot grow without bound.
// The cache only saves time: where it cannot be read or written, the source is compiled.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/host/opencl/api.h"

namespace dd {

constexpr dd_u64 CacheFiles = 1024;

// FNV-1a.
static dd_u64 hashOf(const void *bytes, Size count) {
  dd_u64 hash = 0xcbf29ce484222325;
  for (Size i = 0; i < count; i++) hash = (hash ^ static_cast<const unsigned char *>(bytes)[i]) * 0x100000001b3;
  return hash;
}

static const char *setting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : nullptr;
}

static bool findCacheFile(Text &key, Text &path) {
  if (const char *folder = setting("DBUILD_OPENCL_CACHE_DIR")) path.add(folder);
  else if (const char *caches = setting("XDG_CACHE_HOME")) path.format("%s/dbuild-opencl", caches);
  else if (const char *home = setting("HOME")) path.format("%s/.cache/dbuild-opencl", home);
  else return false;
  path.format("/%03lx.bin", (hashOf(key.string(), key.size()) >> 32) % CacheFiles);
  return true;
}

static void makeParents(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
}

// One process at a time builds a program. Runs that start together then compile it once, and PoCL needs it: two
// builds of one source remove each other's files, and the binary of either may come out with a part missing.
class BuildLock {
 public:
  explicit BuildLock(const char *cacheFile) {
    Text path;
    path.format("%s.lock", cacheFile);
    makeParents(path.string());
    lock = open(path.string(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    // A stopped process must not hold the others up for ever.
    for (int waits = 0; lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; waits++) {
      if (waits == MostWaits) break;
      usleep(WaitMicroseconds);
    }
  }
  BuildLock(const BuildLock &) = delete;
  ~BuildLock() {
    if (lock >= 0) close(lock);
  }

  // A driver may crash on a binary. The lock file is not empty during a load, so only one run is lost to that.
  bool lastLoadEnded() const { return lock < 0 || lseek(lock, 0, SEEK_END) <= 0; }
  void markLoading(bool isLoading) const { (void)!ftruncate(lock, isLoading); }

 private:
  static constexpr int WaitMicroseconds = 2000, MostWaits = 30000;
  int lock;
};

static void readWhole(const char *path, List<unsigned char> &bytes) {
  FILE *file = fopen(path, "rb");
  if (!file) return;
  unsigned char piece[1 << 14];
  while (const Size count = fread(piece, 1, sizeof piece, file)) bytes.append(piece, count);
  fclose(file);
}

static cl_program loadCached(cl_context context, cl_device_id device, Text &key, const char *path,
                             const char *options) {
  List<unsigned char> file;
  readWhole(path, file);
  const Size head = key.size() + sizeof(dd_u64);
  if (file.size() <= head || memcmp(file.data(), key.string(), key.size()) != 0) return nullptr;
  const unsigned char *binary = file.data() + head;
  const size_t length = file.size() - head;
  const dd_u64 checksum = hashOf(binary, length);
  if (memcmp(&checksum, file.data() + key.size(), sizeof checksum) != 0) return nullptr;

  const cl_program program = clCreateProgramWithBinary(context, 1, &device, &length, &binary, nullptr, nullptr);
  if (!program || clBuildProgram(program, 1, &device, options, nullptr, nullptr) == CL_SUCCESS) return program;
  clReleaseProgram(program);
  return nullptr;
}

static void saveCached(cl_program program, Text &key, const char *path) {
  size_t length = 0;
  if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof length, &length, nullptr) != CL_SUCCESS || length == 0)
    return;
  List<unsigned char> bytes(length);
  unsigned char *binary = bytes.data();
  if (clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr) != CL_SUCCESS) return;
  const dd_u64 checksum = hashOf(binary, length);

  Text temporary;
  temporary.format("%s.XXXXXX", path);
  const int file = mkstemp(temporary.string());
  if (file < 0) return;
  const auto put = [file](const void *data, Size count) { return write(file, data, count) == ssize_t(count); };
  const bool written = put(key.string(), key.size()) && put(&checksum, sizeof checksum) && put(binary, length);
  if (close(file) != 0 || !written || rename(temporary.string(), path) != 0) unlink(temporary.string());
}

[[noreturn]] static void failToCompile(cl_program program, cl_device_id device) {
  size_t bytes = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes);
  List<char> log(bytes + 1);
  log.fillBytes(0);
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log.data(), nullptr);
  if (strstr(log.data(), "dd_assert_"))
    fail("the OpenCL device lays the globals or the state out differently from the host");
  const char *error = strstr(log.data(), "error");
  const char *line = error ? error : log.data();
  fail("the OpenCL device cannot compile this program: %.*s", int(strcspn(line, "\n")), line);
}

static cl_program compile(cl_context context, cl_device_id device, const char *source, Size length,
                          const char *options) {
  cl_int status;
  Held<cl_program, clReleaseProgram> program(clCreateProgramWithSource(context, 1, &source, &length, &status));
  check(status, "take the program");
  status = clBuildProgram(program.object, 1, &device, options, nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) failToCompile(program.object, device);
  check(status, "compile the program");
  clRetainProgram(program.object);
  return program.object;
}

cl_program buildProgram(cl_context context, cl_device_id device, const char *source, Size length, const char *options) {
  Text key, path;
  const cl_device_info identity[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
  for (const cl_device_info which : identity) {
    addDeviceInfo(device, which, key);
    key.add("\n");
  }
  key.format("%s\n%lu\n", options, length).add(source, length);
  if (!findCacheFile(key, path)) return compile(context, device, source, length, options);

  const BuildLock lock(path.string());
  if (!lock.lastLoadEnded()) unlink(path.string());
  lock.markLoading(true);
  cl_program program = loadCached(context, device, key, path.string(), options);
  lock.markLoading(false);
  if (program) return program;
  program = compile(context, device, source, length, options);
  saveCached(program, key, path.string());
  return program;
}

}  // namespace dd
