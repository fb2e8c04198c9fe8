// A TIFF file, open through libtiff. One thread at a time may use it.
#ifndef DD_IO_FORMATS_TIFF_FILE_H
#define DD_IO_FORMATS_TIFF_FILE_H

#include "io/chunked-reader.h"
#include "io/input-file.h"

namespace dd {

namespace tiff {
enum Tag : unsigned {
  SubfileType = 254,
  ImageWidth = 256,
  ImageLength = 257,
  BitsPerSample = 258,
  Compression = 259,
  Photometric = 262,
  ImageDescription = 270,
  StripOffsets = 273,
  SamplesPerPixel = 277,
  RowsPerStrip = 278,
  StripByteCounts = 279,
  XResolution = 282,
  YResolution = 283,
  PlanarConfiguration = 284,
  ResolutionUnit = 296,
  TileWidth = 322,
  TileLength = 323,
  SampleFormat = 339,
  ImageDepth = 32997,
  MetaMorphPlanes = 33629,
  FluoViewHeader = 34361,
  ZeissLsmInfo = 34412,
};
enum { Unsigned = 1, Signed = 2, Real = 3 };
}  // namespace tiff

// How one page is stored. A strip counts as a tile of the page's width.
struct TiffPage {
  bool operator==(const TiffPage &other) const { return __builtin_memcmp(this, &other, sizeof other) == 0; }
  Size bytes() const { return Size(width) * length * samples * (bits / 8); }

  dd_u32 width, length, samples, bits, format, isPlanar, isTiled, tileWidth, tileLength;
};

class TiffFile : NoCopy {
 public:
  // It begins at the first page.
  explicit TiffFile(const InputFile &file);
  ~TiffFile();

  // Gives false after the last page.
  bool nextPage();
  // Where the page is described, by which it can be found again.
  Size pageOffset() const;
  void goToPage(Size offset);

  TiffPage layout() const;
  // Whether the page is a thumbnail, a smaller level or a mask of another page.
  bool isSubordinate() const;
  // Where the page's samples begin, if they are uncompressed and without gaps; else 0. Fails if the file lacks any.
  Size packedOffset(const TiffPage &page) const;
  const char *description() const;
  // The distance between pixels in the file's unit.
  double spacing(tiff::Tag resolution) const;
  // The name of the microscope's format, if the page has its planes or their axes in that format's own tags; else null.
  const char *microscopeFormat() const;

  // Gives `bytes` in the machine's byte order.
  void readTile(const TiffPage &page, Size x, Size y, Size plane, char *to, Size bytes);

 private:
  template <class T> T field(unsigned tag, T fallback) const;
  [[noreturn]] void failAsDamaged() const;

  const InputFile &file;
  void *handle = nullptr;
  Size position = 0;
  char problem[200] = "";  // libtiff's first error
};

}  // namespace dd

#endif
