// Buffers, and the little else that both kinds of device share.
#include "gpu/host/device.h"

#include "core/budget.h"
#include "core/image-cache.h"

namespace dd {

// Small enough to stay in the CPU's cache between the device and the file.
constexpr Size PieceBytes = 2 << 20;

const char *nameOf(Kernel kernel) {
#define DD_NAME(name) "dd_" #name,
  static const char *const names[] = {DD_PROGRAM_KERNELS(DD_NAME) DD_HELPERS(DD_NAME)};
  return names[int(kernel)];
}

void failForMemory(const char *device, Size bytes) {
  fail("too little device memory: %s cannot give another %lu MiB. Use smaller images, fewer strands, or the target `parallel`", device, divideUp(bytes, 1 << 20));
}

void requireDeviceMemory(Device &device, double bytes, const char *subject, const char *remedy) {
  if (bytes <= double(device.memoryBytes())) return;
  Text needed, whole;
  fail("too little device memory: %s need %s, and the device has %s. %s", subject, addBytes(needed, bytes).string(),
       addBytes(whole, double(device.memoryBytes())).string(), remedy);
}

bool hasSequences(const Program &program) {
  return program.allocates || program.globalSequences.count > 0 || program.hasSequenceColumn();
}

double realOfBits(const Program &program, dd_u64 word) {
  float narrow;
  double wide;
  const dd_u32 low = dd_u32(word);
  __builtin_memcpy(&narrow, &low, sizeof narrow);
  __builtin_memcpy(&wide, &word, sizeof wide);
  return program.realBytes == sizeof(float) ? narrow : wide;
}

void Device::activateQuietly() noexcept {
  try {
    activate();
  } catch (const Error &) {
  }
}

void Buffer::reserve(Size wanted) {
  if (wanted <= bytes) return;
  clear();
  try {
    memory = device.allocate(wanted);
  } catch (const Error &) {
    if (!device.images->trim(0)) throw;
    memory = device.allocate(wanted);
  }
  bytes = wanted;
  __atomic_add_fetch(&device.heldBytes, bytes, __ATOMIC_RELAXED);
}

void Buffer::grow(Size wanted, Size kept) {
  if (wanted <= bytes) return;
  Buffer larger(device, wanted);
  if (kept > 0) device.copy(larger.memory, 0, memory, 0, kept);
  swap(larger);
}

void Buffer::clear() {
  if (memory) device.release(memory);
  __atomic_sub_fetch(&device.heldBytes, bytes, __ATOMIC_RELAXED);
  memory = nullptr;
  bytes = 0;
}

void Buffer::swap(Buffer &other) {
  exchange(memory, other.memory);
  exchange(bytes, other.bytes);
}

void Buffer::write(Size offset, const void *from, Size count) {
  if (count > 0) device.write(memory, offset, from, count);
}

void Buffer::zero(Size count) {
  if (count > 0) device.zero(memory, count);
}

void Buffer::readInto(Size offset, Size count, Size valueBytes, Sink &sink) const {
  const Size total = count * valueBytes;
  if (total == 0) return;
  const Room room = sink.claim(total);
  if (room.isOnDevice) return device.copy(room.address, 0, memory, offset, total);
  if (room.address) return device.read(room.address, memory, offset, total);
  List<char> piece(lesser(count, divideUp(PieceBytes, valueBytes)) * valueBytes);
  for (Size done = 0; done < total; done += piece.size()) {
    const Size length = lesser(piece.size(), total - done);
    device.read(piece.data(), memory, offset + done, length);
    sink.write(piece.data(), length);
  }
}

Array allocateArray(Device &device, const ArrayHeader &header) {
  struct ArrayBuffer {
    // The last copy of an array may go on any thread.
    ~ArrayBuffer() { device.activateQuietly(); }

    Device &device;
    Buffer buffer;
  };
  Owned<ArrayBuffer> owner(new ArrayBuffer{device, Buffer(device, header.bytes())});
  const Handle handle = owner->buffer.handle();
  const auto release = [](void *context) { delete static_cast<ArrayBuffer *>(context); };
  return Array::wrap(header, handle, nullptr, Memory::Device, release, owner.release());
}

Array upload(Device &device, const Array &array) {
  Text subject, sizes;
  subject.format("an image's samples, %s of the type %s,", array.describeSizes(sizes), nameOf(array.type));
  requireDeviceMemory(device, double(array.bytes()), subject.string(), "Try --narrow-images. With --mpi, or on the target `parallel`, it is read in parts");
  const Array copy = allocateArray(device, array);
  // A driver cannot fault pages in.
  List<char> piece(array.memory() == Memory::Paged ? PieceBytes : 0);
  for (Size done = 0, count; done < array.bytes(); done += count) {
    count = piece.size() ? lesser(piece.size(), array.bytes() - done) : array.bytes();
    if (piece.size()) array.gather(done / bytesOf(array.type), count / bytesOf(array.type), piece.data());
    device.write(copy.samples, done, piece.size() ? piece.data() : array.samples, count);
  }
  return copy;
}

}  // namespace dd
