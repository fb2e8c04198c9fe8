// A session's images. Runs share them, and those that came from files stay loaded between runs.
#ifndef DD_CORE_IMAGE_CACHE_H
#define DD_CORE_IMAGE_CACHE_H

#include "core/file-stamps.h"
#include "core/image.h"
#include "include/skipping/blocks.h"

namespace dd {

class Hardware;

// What a device keeps of an image that it does not hold whole.
struct DeviceParts : NoCopy {
  virtual ~DeviceParts() = default;
};

// An image's samples, on the host, on the session's device, or on both. They never change during a call.
struct ResidentImage : NoCopy {
  explicit ResidentImage(const Array &image)
      : header(image), isBorrowed(image.memory() == Memory::Borrowed || image.memory() == Memory::Device) {
    (image.memory() == Memory::Device ? onDevice : onHost) = image;
  }

  Size bytes() const;
  bool isPaged() const { return onHost && onHost.memory() == Memory::Paged; }
  // Whether neither the host nor a device holds all of it.
  bool isOnlyPaged() const { return isPaged() && !onDevice; }
  // Whether some of its pages could not be read, or came from a file that had changed.
  bool isDamaged() const;
  // Fetches the samples from the device if only that has them.
  void bringToHost(Hardware &hardware);
  // Gives up the device's buffer, and keeps the samples.
  void leaveDevice(Hardware &hardware);

  ArrayHeader header;
  const bool isBorrowed;  // whether their owner may change the samples between two calls
  Array onHost, onDevice;
  Owned<DeviceParts> parts;
  Array tileRanges;  // see Hardware::measureTiles
  // The map of empty space that was last made from those. Runs that differ only in their camera need the same one.
  struct {
    dd_block_test test;
    Array distances;
    double emptyShare;
  } lastMap = {};
  bool staysOnHost = false;  // even once the device has the samples, since global code has probed them
  // The image in another world space, if that changes its samples.
  Owned<ResidentImage> converted;
};

class ImageCache : NoCopy {
 public:
  struct Entry : ResidentImage {
    using ResidentImage::ResidentImage;

    // Of an image from a file.
    Text path;
    ImageType type = {};
    Owned<FileStamps> stamps;  // null if the image must not be found again

    unsigned users = 1;
  };

  ~ImageCache();

  // These two give an entry that stays until it is released. `find` gives null unless the file was loaded as this type,
  // and neither it nor its data files have changed since.
  Entry *find(const char *path, const ImageType &type);
  Entry *add(const Array &image);
  // Lets `find` give the entry. It takes the stamps.
  void remember(Entry &entry, const char *path, const ImageType &type, Owned<FileStamps> &stamps);
  void release(Entry *entry);

  // Drops the least recently used of the images that no run holds, until they fit in so many bytes.
  // Gives whether it dropped any.
  bool trim(Size bytes);
  // Comes before the hardware is closed.
  void leaveDevice(Hardware &hardware);

 private:
  void drop(Size index);

  List<Entry *> entries;  // the most recently released comes last
};

}  // namespace dd

#endif
