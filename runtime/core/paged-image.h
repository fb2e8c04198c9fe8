// An image that is too large to read whole. To a probe it is dense memory like any other, but a block of its pages is
// read only when a thread touches it, and is dropped again to stay within the budget.
#ifndef DD_CORE_PAGED_IMAGE_H
#define DD_CORE_PAGED_IMAGE_H

#include "core/array.h"
#include "core/cancellation.h"
#include "core/faults.h"

namespace dd {

// Makes any part of an image on demand. Several threads call it at once.
class ImageSource : NoCopy {
 public:
  virtual ~ImageSource() = default;

  // Gives `count` values, each with all of its components, from the one that is number `first` in the image.
  virtual void read(Size first, Size count, char *to) = 0;
  // Fails if its files are no longer those that it opened.
  virtual void checkUnchanged() = 0;

  // The sizes of the boxes that it has to read whole, x first.
  Size chunkSizes[3] = {1, 1, 1};
};

class PagedImage : NoCopy {
 public:
  // Gives an Array in Memory::Paged, which takes the source. Only under a PageAccess may its `samples` be touched.
  static Array open(const ArrayHeader &header, Owned<ImageSource> &source);
  static PagedImage &of(const Array &image) { return *static_cast<PagedImage *>(image.context()); }
  ~PagedImage();

  // Gives bytes of the samples without touching their pages.
  void read(Size offset, Size count, char *to);
  // Fails if a read has ever failed, or if the files have changed and something was read since the last check.
  void check();
  bool hasFailed() const { return __atomic_load_n(&isBroken, __ATOMIC_ACQUIRE); }

  Owned<ImageSource> source;

 private:
  friend class Pages;
  friend class PageAccess;

  explicit PagedImage(const ArrayHeader &header);
  void noteFailure(const Error &error);

  const Size bytes, valueBytes;
  AddressRange range;
  List<unsigned char> blocks;  // the state of each
  bool wasRead = false, isBroken = false;
  Error failure = {};
  Cancellation *watcher = nullptr;
};

// Lets this thread, and those that it gives work to, touch the pages of the images. A page that cannot be read holds
// zeros, and cancels the work with its error. With no images it costs nothing.
class PageAccess : NoCopy {
 public:
  PageAccess(const List<PagedImage *> &images, Cancellation &cancellation);
  ~PageAccess();

  // Comes before results are used.
  void check() const;

 private:
  const List<PagedImage *> &images;
  Owned<FaultHandler> handler;
  Cancellation *outer = nullptr;
};

}  // namespace dd

#endif
