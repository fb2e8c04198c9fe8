// What a TIFF file's pages are: slices, channels or times. TIFF itself does not say, so ImageJ, OME and tifffile each
// write that into the first page's description.
#ifndef DD_IO_FORMATS_TIFF_STACK_H
#define DD_IO_FORMATS_TIFF_STACK_H

#include "io/formats.h"
#include "io/formats/tiff-file.h"

namespace dd {

struct PlanePlace {
  const char *file;  // its name from the described file's folder, or null for that file
  Size page;
};

struct TiffStack {
  // Applies a description other than OME's to the axes of one page, which are there already, and adds those of the
  // pages.
  void describe(const char *description, Size pagesInFile, const ImageType *image);
  // tifffile calls the pages of a 3-D array channels, unless it is told otherwise. So the image's type has the last
  // word.
  void findSlices(const ImageType *image);
  ArrayAxis &addAxis(Size size, Size chunk, AxisKind kind);
  ArrayAxis &addPageAxis(Size size, AxisKind kind);

  ArrayHeader header;
  Storage storage;
  TiffPage page;
  int x = 0;                // the stored axis along a row; y is the next
  int pageRank = 0;         // how many of the stored axes lie within a page
  Size planes = 1;          // the product of the other axes' sizes
  List<PlanePlace> places;  // of the planes

 private:
  void describeImageJ(const char *description, Size pagesInFile);
  void applyCalibration(const char *description);
  bool describeShape(const char *description, Size pagesInFile, const ImageType *image);
  void sortAxes(char *letters);
};

// Whether it is tifffile's, which begins each array that was written to the file.
bool isShapeDescription(const char *description);

// Whether it is ImageJ's or OME's, and says how far apart slices are.
bool hasSliceSpacing(const char *description);

// The key of dbuild's placement note in an ImageJ description.
constexpr const char *TiffNoteKey = "dbuild.placement";

}  // namespace dd

#endif
