// The XML by which an OME-TIFF file describes its images, whose planes may lie in several files.
#ifndef DD_IO_FORMATS_OME_TIFF_H
#define DD_IO_FORMATS_OME_TIFF_H

#include "io/formats/tiff-stack.h"
#include "io/formats/xml.h"

namespace dd {

bool isOmeDescription(const char *description);

class OmeDescription {
 public:
  // Takes the description of the file's first page, which may only name another file that has the whole of it.
  OmeDescription(InputFile &file, const char *description);

  // Whether it names a file of this name, other than its own.
  bool namesOtherFile(const char *name) const;

  void chooseImage(const char *series);
  // A page of the chosen image.
  PlanePlace firstPlace() const;
  // Adds the chosen image's axes to those of a page, and says where each plane lies.
  void describe(TiffStack &stack) const;

 private:
  void parse();
  // Null for the file's own.
  const char *fileOf(const XmlElement &uuid) const;
  PlanePlace placeOf(Size index) const;

  Text text;
  Owned<XmlDocument> document;
  bool isOwn = true;        // whether the text is the file's own
  bool hasSeveral = false;  // whether it names several files
  const XmlElement *pixels = nullptr;
};

}  // namespace dd

#endif
