// Puts the frames of one DICOM series in order, and works out the grid on which they lie.
#ifndef DD_IO_FORMATS_DICOM_SERIES_H
#define DD_IO_FORMATS_DICOM_SERIES_H

#include "dicom-decoder/protocol.h"
#include "io/formats/grid.h"

namespace dd {

struct DicomSlice {
  const char *path;
  const DicomFile *file;
  int frame;  // its number in the file; -1 for an empty one that a segmentation leaves out
  DicomFrame place;
  double depth;  // its position along the normal
};

struct DicomVolume {
  // Orders the slices by position, and those at one position by time. Fails if they do not lie on an even grid.
  explicit DicomVolume(List<DicomSlice> &slices);

  Grid grid;
  bool isPlaced;     // whether it says where it lies in the patient
  Size repeats = 1;  // how many slices lie at each position
};

// Gives the UID of the only series among the slices, or of the one that is `chosen` by its number or UID.
const char *chooseSeries(const List<DicomSlice> &slices, const char *chosen);

}  // namespace dd

#endif
