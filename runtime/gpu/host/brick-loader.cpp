// Where the strands need more bricks than fit, fewer and fewer of them may ask at a time, until those get on.
#include "gpu/host/brick-loader.h"

#include "core/budget.h"

namespace dd {

// A pool that doubles needs its old memory too for a moment, and the strands need theirs.
static Size bytesForBricks(Device &device) {
  const Size chosen = sizeInVariable("DBUILD_DEVICE_MEMORY");
  return chosen ? chosen : device.memoryBytes() / 3 / device.sharers;
}

void BrickLoader::adopt(const GlobalsView &view) {
  const int window = int(tuning(program, Tuning::BrickWindow));
  if (window == 0) return;
  double allBytes = 0;
  for (int number = 0; number < program.images; number++) {
    allBytes += view.images[number]->isOnlyPaged() ? double(view.images[number]->header.bytes()) : 0;
  }
  Size bits = 0;
  for (int number = 0; number < program.images; number++) {
    ResidentImage &image = *view.images[number];
    if (!image.isOnlyPaged()) continue;
    const double share = double(bytesForBricks(bound.device)) * double(image.header.bytes()) / allBytes;
    if (!image.parts) image.parts.reset(new BrickPool(bound.device, image.onHost, window, Size(share)));
    BrickPool &pool = static_cast<BrickPool &>(*image.parts);
    // Inputs that name one file share a pool, and so must their misses.
    Image adopted = {number, &pool, bits, 0};
    for (const Image &other : images) adopted.firstBit = other.pool == &pool ? other.firstBit : adopted.firstBit;
    images.push(adopted);
    if (adopted.firstBit == bits) bits += divideUp(pool.count(), 32) * 32;
  }
  misses.resize(bits / 32);
  bound.misses.reserve(bits / 8);
  bound.misses.zero(bits / 8);
}

void BrickLoader::describe(char *globals) const {
  for (const Image &image : images) {
    dd_samples &samples = *reinterpret_cast<dd_samples *>(globals + image.number * program.imageBytes);
    samples.samples |= dd_address(image.firstBit + 1) << 32;
    image.pool->describe(samples);
  }
}

void BrickLoader::beginRound() {
  firstWaiting = bound.launch.last_asking = DD_NOBODY;
  asking = bound.launch.strands;
}

void BrickLoader::askFewer(const Image &crowded) {
  if (asking == 1) {
    Text bytes;
    fail("too little device memory: one step of a strand reads more of an image than the %s that the device keeps of it. "
         "Try --narrow-images, a larger DBUILD_DEVICE_MEMORY, or the target `parallel`",
         addBytes(bytes, double(crowded.pool->memory().size())).string());
  }
  asking = divideUp(lesser<Size>(asking, bound.launch.strands - firstWaiting), 2);
  for (Image &image : images) image.fresh = 0;
}

void BrickLoader::serve(const dd_report &attempt) {
  const bool hasAdvanced = attempt.advanced || ~attempt.not_first_waiting != firstWaiting;
  firstWaiting = ~attempt.not_first_waiting;
  bound.device.read(misses.data(), bound.misses.handle(), 0, bound.misses.size());
  bound.misses.zero(bound.misses.size());
  for (Image &image : images) image.fresh = hasAdvanced ? 0 : image.fresh;
  for (Image &image : images) {
    List<dd_u32> wanted;
    for (Size word = 0; word < divideUp(image.pool->count(), 32); word++) {
      for (dd_u32 &bits = misses[image.firstBit / 32 + word]; bits != 0; bits &= bits - 1) wanted.push(dd_u32(32 * word + __builtin_ctz(bits)));
    }
    if (wanted.size() == 0) continue;
    if (!image.pool->canHold(image.fresh += wanted.size())) {
      askFewer(image);
      break;
    }
    image.pool->load(wanted);
  }
  bound.launch.last_asking = dd_u32(firstWaiting + asking - 1);
}

}  // namespace dd
