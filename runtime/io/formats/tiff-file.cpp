// Calls libtiff.
#include "io/formats/tiff-file.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "io/libraries.h"

namespace dd {

using namespace tiff;

typedef long Transfer(void *, void *, long);
typedef int Handler(void *, void *, const char *, const char *, va_list);
// The last parameter is TIFFClientOpenExt's alone.
typedef void *ClientOpen(const char *, const char *, void *, Transfer *, Transfer *, dd_u64 (*)(void *, dd_u64, int),
                         int (*)(void *), dd_u64 (*)(void *), void *, void *, void *options);

DD_IMPORT(Libtiff, TIFFOpenOptionsAlloc, void *());
DD_IMPORT(Libtiff, TIFFOpenOptionsFree, void(void *));
DD_IMPORT(Libtiff, TIFFOpenOptionsSetErrorHandlerExtR, void(void *, Handler *, void *));
DD_IMPORT(Libtiff, TIFFOpenOptionsSetWarningHandlerExtR, void(void *, Handler *, void *));
DD_IMPORT(Libtiff, TIFFClose, void(void *));
DD_IMPORT(Libtiff, TIFFGetField, int(void *, dd_u32, ...));
DD_IMPORT(Libtiff, TIFFSetField, int(void *, dd_u32, ...));
DD_IMPORT(Libtiff, TIFFLastDirectory, int(void *));
DD_IMPORT(Libtiff, TIFFReadDirectory, int(void *));
DD_IMPORT(Libtiff, TIFFCurrentDirOffset, dd_u64(void *));
DD_IMPORT(Libtiff, TIFFSetSubDirectory, int(void *, dd_u64));
DD_IMPORT(Libtiff, TIFFGetStrileOffset, dd_u64(void *, dd_u32));
DD_IMPORT(Libtiff, TIFFGetStrileByteCount, dd_u64(void *, dd_u32));
DD_IMPORT(Libtiff, TIFFReadEncodedStrip, long(void *, dd_u32, void *, long));
DD_IMPORT(Libtiff, TIFFReadEncodedTile, long(void *, dd_u32, void *, long));

enum { Uncompressed = 1, Jpeg = 7, YCbCr = 6, JpegColorMode = 65538, JpegAsRgb = 1 };

TiffFile::TiffFile(const InputFile &file) : file(file) {
  if (!file.isSeekable()) fail("a TIFF file cannot be read from a pipe or through gzip");
  // Before version 4.5, libtiff has only handlers for the whole process, so it is left to print its errors.
  void *open = findFunction(Libtiff, "TIFFClientOpenExt", true), *options = open ? TIFFOpenOptionsAlloc() : nullptr;
  if (!open) open = findFunction(Libtiff, "TIFFClientOpen");
  if (options) {
    auto keepFirst = [](void *, void *kept, const char *, const char *format, va_list values) {
      if (kept && !*static_cast<char *>(kept)) vsnprintf(static_cast<char *>(kept), sizeof problem, format, values);
      return 1;
    };
    TIFFOpenOptionsSetErrorHandlerExtR(options, keepFirst, problem);
    TIFFOpenOptionsSetWarningHandlerExtR(options, keepFirst, nullptr);
  }
  auto read = [](void *context, void *to, long count) {
    TiffFile &self = *static_cast<TiffFile *>(context);
    long done = 0;
    for (long got; done < count; done += got, self.position += got) {
      if ((got = pread(fileno(self.file.stream()), static_cast<char *>(to) + done, count - done, self.position)) <= 0)
        break;
    }
    return done;
  };
  auto seek = [](void *context, dd_u64 offset, int whence) -> dd_u64 {
    TiffFile &self = *static_cast<TiffFile *>(context);
    return self.position = offset + (whence == SEEK_CUR ? self.position : whence == SEEK_END ? self.file.size() : 0);
  };
  auto size = [](void *context) -> dd_u64 { return static_cast<TiffFile *>(context)->file.size(); };
  handle = reinterpret_cast<ClientOpen *>(open)(
      baseName(file.path), "rm", this, read, [](void *, void *, long) { return -1L; }, seek, [](void *) { return 0; },
      size, nullptr, nullptr, options);
  if (options) TIFFOpenOptionsFree(options);
  if (!handle) failAsDamaged();
}

TiffFile::~TiffFile() { TIFFClose(handle); }

void TiffFile::failAsDamaged() const { fail("it is truncated or damaged%s%s", *problem ? ": " : "", problem); }

template <class T> T TiffFile::field(unsigned tag, T fallback) const {
  TIFFGetField(handle, tag, &fallback);
  return fallback;
}

bool TiffFile::nextPage() {
  *problem = 0;
  if (TIFFLastDirectory(handle)) return false;
  if (!TIFFReadDirectory(handle)) failAsDamaged();
  return true;
}

Size TiffFile::pageOffset() const { return TIFFCurrentDirOffset(handle); }

void TiffFile::goToPage(Size offset) {
  if (offset != pageOffset() && !TIFFSetSubDirectory(handle, offset)) failAsDamaged();
}

TiffPage TiffFile::layout() const {
  typedef unsigned short Short;
  TiffPage page;
  page.width = field<dd_u32>(ImageWidth, 0);
  page.length = field<dd_u32>(ImageLength, 0);
  page.samples = field<Short>(SamplesPerPixel, 1);
  page.bits = field<Short>(BitsPerSample, 1);
  page.format = field<Short>(SampleFormat, Unsigned);
  page.isPlanar = field<Short>(PlanarConfiguration, 1) == 2 && page.samples > 1;
  page.isTiled = field<dd_u32>(TileWidth, 0) > 0;
  page.tileWidth = page.isTiled ? field<dd_u32>(TileWidth, 0) : page.width;
  page.tileLength =
      page.isTiled ? field<dd_u32>(TileLength, 0) : lesser(field<dd_u32>(RowsPerStrip, page.length), page.length);
  if (!page.width || !page.length || !page.tileLength || !page.samples) fail("a page of it has no pixels");
  if (field<dd_u32>(ImageDepth, 1) != 1)
    fail("its pages are volumes (ImageDepth), which is not supported; save it as a stack of pages");
  if (field<Short>(Photometric, 1) == YCbCr && field<Short>(Compression, 1) != Jpeg)
    fail("its colours are YCbCr, which is supported only with JPEG");
  return page;
}

bool TiffFile::isSubordinate() const {
  enum { Reduced = 1, Mask = 4 };
  return field<dd_u32>(SubfileType, 0) & (Reduced | Mask);
}

Size TiffFile::packedOffset(const TiffPage &page) const {
  Size tiles = divideUp(page.width, page.tileWidth) * divideUp(page.length, page.tileLength);
  if (tiles > file.size() || (tiles *= page.isPlanar ? page.samples : 1) > file.size()) {
    fail("it is far too short for pages of %u x %u pixels", page.width, page.length);
  }
  Size first = TIFFGetStrileOffset(handle, 0), end = first;
  bool isPacked = field<unsigned short>(Compression, 1) == Uncompressed && !page.isTiled && page.bits >= 8;
  for (dd_u32 tile = 0; tile < tiles; tile++) {
    Size offset = TIFFGetStrileOffset(handle, tile), bytes = TIFFGetStrileByteCount(handle, tile);
    if (offset > file.size() || bytes > file.size() - offset)
      fail("it is truncated: it ends before the samples of a page do");
    isPacked = isPacked && offset == end;
    end = offset + bytes;
  }
  return isPacked && end - first == page.bytes() ? first : 0;
}

const char *TiffFile::description() const { return field<const char *>(ImageDescription, ""); }

// 72 to the inch is what programs write that know no resolution.
double TiffFile::spacing(Tag resolution) const {
  enum { Inch = 2 };
  float perUnit = field<float>(resolution, 1);
  bool isPlaceholder = perUnit == 72 && field<unsigned short>(ResolutionUnit, Inch) == Inch;
  return perUnit > 0 && !isPlaceholder ? 1.0 / perUnit : 1;
}

const char *TiffFile::microscopeFormat() const {
  auto valuesIn = [&](Tag tag) {
    dd_u32 count = 0;
    void *values;
    return TIFFGetField(handle, tag, &count, &values) ? count : 0;
  };
  if (valuesIn(MetaMorphPlanes) > 1) return "MetaMorph STK";
  if (valuesIn(FluoViewHeader)) return "Olympus FluoView";
  return valuesIn(ZeissLsmInfo) ? "Zeiss LSM" : nullptr;
}

void TiffFile::readTile(const TiffPage &page, Size x, Size y, Size plane, char *to, Size bytes) {
  Size across = divideUp(page.width, page.tileWidth), down = divideUp(page.length, page.tileLength);
  dd_u32 tile = dd_u32((plane * down + y / page.tileLength) * across + x / page.tileWidth);
  // A writer may leave out a tile that is all zeros.
  if (page.isTiled && TIFFGetStrileByteCount(handle, tile) == 0) return void(memset(to, 0, bytes));
  if (field<unsigned short>(Photometric, 1) == YCbCr) TIFFSetField(handle, JpegColorMode, JpegAsRgb);
  *problem = 0;
  if ((page.isTiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(handle, tile, to, long(bytes)) != long(bytes))
    failAsDamaged();
}

}  // namespace dd
