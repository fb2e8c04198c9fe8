// What a TIFF file's pages are: slices, channels or times. TIFF itself does not say, so ImageJ, OME and tifffile each
// write that into the first page's description.
#ifndef DD_IO_FORMATS_TIFF_STACK_H
#define DD_IO_FORMATS_TIFF_STACK_H

#include "io/formats.h"
#include "io/chunked-reader.h"

namespace dd {

struct TiffStack {
  // Applies the description to the axes of one page, which are there already, and adds those of the pages.
  void describe(const char *description, Size pagesInFile, const Wanted &wanted);
  ArrayAxis &addAxis(Size size, Size chunk, AxisKind kind);

  ArrayHeader header;
  Storage storage;
  int x = 0;         // the header's axis along a row; y is the next
  int pageRank = 0;  // how many of the stored axes lie within a page
  Size planes = 1;   // the product of the other axes' sizes
  List<Size> pages;  // for each plane, the number of its page; empty if those are the same

 private:
  void describeImageJ(const char *description, Size pagesInFile);
  void describeOme(const char *description, Choices &choices);
  bool describeShape(const char *description, Size pagesInFile, const ImageType *image);
  ArrayAxis &addPageAxis(Size size, AxisKind kind);
};

// The key of dbuild's placement note in an ImageJ description.
constexpr const char *TiffNoteKey = "dbuild.placement";

}  // namespace dd

#endif
