// The bricks of one paged image that are on a rank's device; see gpu/kernels/bricks.h. All tiles of the rank share them.
#ifndef DD_GPU_HOST_BRICK_POOL_H
#define DD_GPU_HOST_BRICK_POOL_H

#include "core/image-cache.h"
#include "gpu/host/device.h"

namespace dd {

class BrickPool final : public DeviceParts {
 public:
  // `window` is the most taps that a probe has on an axis.
  BrickPool(Device &device, const Array &image, int window, Size mostBytes);
  ~BrickPool() override { device.activateQuietly(); }

  Size count() const { return table.size(); }
  const Buffer &memory() const { return buffer; }
  // Puts a brick's strides in place of the image's.
  void describe(dd_samples &samples) const;

  // Gives whether it can hold so many bricks at once.
  bool canHold(Size bricks);
  // Reads missing bricks, given in rising order. Where it is full, those that came first make room.
  void load(const List<dd_u32> &bricks);

 private:
  Size brickBytes() const { return brickScalars * scalarBytes; }
  Size placeOf(Size slot) const { return blankPlace + (1 + slot) * brickScalars; }
  void grow(Size wanted);
  void readPlane(dd_u32 first, Size bricks, Size k, char *to) const;
  void loadTogether(const dd_u32 *bricks, Size count);
  void put(dd_u32 brick, const char *samples);
  void setEntry(dd_u32 brick, Size place, dd_u32 flags);

  Device &device;
  const Array image;
  const Size scalarBytes, components;
  Size side, sizes[3], extents[3], across[3];  // of the image, of a brick with its overlap, and of the image in bricks
  Size brickScalars, blankPlace;               // in scalars
  Size slots = 0, mostSlots;
  Buffer buffer{device};
  List<dd_u32> table;
  Size firstChanged = 0, endChanged = 0;  // of the table, since the device got it
  List<dd_u32> occupants;                 // by slot
  Size oldest = 0;
  List<char> staged;
};

}  // namespace dd

#endif
