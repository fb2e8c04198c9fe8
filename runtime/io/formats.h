// The file formats. To add one, write its reader or writer in a file of its own, and list it in formats.cpp.
// A format that needs a library loads it in its `open` or `write`, so that other files do not pay for it.
#ifndef DD_IO_FORMATS_H
#define DD_IO_FORMATS_H

#include "core/image.h"
#include "io/choices.h"
#include "io/input-file.h"
#include "io/output-file.h"

namespace dd {

// An array on its way out. The samples are not held here: `send` streams them from wherever they lie.
class OutgoingArray : NoCopy {
 public:
  // Gives all samples, with axis 0 fastest.
  virtual void send(Sink &sink) = 0;

  ArrayHeader header;

 protected:
  ~OutgoingArray() = default;
};

// What the program wants, for a file that does not say what it holds, such as a table.
struct Wanted {
  SampleType sample;
  int components;  // of a sequence's element; 0 for an image
  const ImageType *image = nullptr;
  Choices *choices = nullptr;
};

// A file's contents decide how it is read.
struct InputFormat {
  bool (*recognizes)(const InputFile &file);
  // The file outlives the reader.
  Reader *(*open)(InputFile &file, Wanted wanted);
};

// A file's ending decides how it is written.
struct OutputFormat {
  // Null if the array fits, else what the format needs. Only a header's type, kinds and components are known yet.
  const char *(*refuses)(const ArrayHeader &header, const char *path);
  void (*write)(OutgoingArray &array, const char *path, OutputFiles &files);
  bool canBeEmpty;
  // Null, or adds the name of the other file that `write` makes.
  void (*nameCompanion)(const char *path, Text &name);
  bool isFolder = false;
};

Reader *openReader(InputFile &file, Wanted wanted);

// Fails if the ending promises a format that cannot be written, or that the array does not fit.
const OutputFormat &formatFor(const char *path, const ArrayHeader &header);

Reader *openNrrd(InputFile &file, Wanted wanted);
Reader *openPicture(InputFile &file, Wanted wanted);
Reader *openVtk(InputFile &file, Wanted wanted);
Reader *openTable(InputFile &file, Wanted wanted);
Reader *openNifti(InputFile &file, Wanted wanted);
Reader *openNpy(InputFile &file, Wanted wanted);
Reader *openMetaImage(InputFile &file, Wanted wanted);
Reader *openVti(InputFile &file, Wanted wanted);
Reader *openTiff(InputFile &file, Wanted wanted);
Reader *openZarr(InputFile &file, Wanted wanted);
Reader *openDicom(InputFile &file, Wanted wanted);
Reader *openSliceFolder(InputFile &folder, Wanted wanted);
// Whether no other format recognizes the file.
bool isTable(const InputFile &file);
bool isNifti(const InputFile &file);
bool isMetaImage(const InputFile &file);
bool isTiff(const InputFile &file);
bool isSliceFolder(const InputFile &folder);
bool isZarr(const InputFile &file);
bool isDicomFile(const InputFile &file);
extern const OutputFormat nrrdFormat, detachedNrrdFormat, gzipNrrdFormat, rawFormat, pngFormat, pnmFormat, vtkFormat,
    tableFormat, niftiFormat, npyFormat, vtiFormat, tiffFormat, zarrFormat;

// Of an outgoing array: the components on axis 0, or 1 if that is an axis of strands.
Size componentsOf(const ArrayHeader &header);
// The axes of its grid, which are the last ones; 0 if it is a list.
int gridAxesOf(const ArrayHeader &header);

}  // namespace dd

#endif
