// An array on its way out, and the formats in which it can be written.
#ifndef DD_IO_FORMATS_H
#define DD_IO_FORMATS_H

#include "io/teem.h"

namespace dd {

// The samples are not held here: `send` streams them from wherever they lie.
class Raster : NoCopy {
 public:
  explicit Raster(int type) : type(type) {}
  virtual ~Raster() = default;

  virtual void send(Sink &sink) = 0;

  void addAxis(Size size, int kind);
  void addComponentAxis(const DataType &valueType);
  Size scalars() const;

  void copyTo(Nrrd *nrrd);
  // The file's name chooses the format.
  void save(const char *path);

 private:
  void describe(Nrrd *nrrd, void *samples, int sampleType) const;
  void saveRaw(const char *path);
  void savePicture(const char *path);

  int type;
  unsigned dimension = 0;
  size_t sizes[NRRD_DIM_MAX];
  int kinds[NRRD_DIM_MAX];
};

}  // namespace dd

#endif
