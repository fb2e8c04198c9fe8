// The header of TrackVis's format for lines, .trk, in its version 2.
#ifndef DD_IO_FORMATS_TRK_H
#define DD_IO_FORMATS_TRK_H

#include "core/memory.h"

namespace dd {

// A point is stored in "voxmm": millimetres along the axes of a reference image, from the outer corner of its first voxel.
struct TrkHeader {
  // A name is followed by a zero and its number of components, in decimal digits, unless it has only one.
  struct Attributes {
    short components;  // of all together
    char names[10][20];
  };

  char magic[6];
  short sizes[3];
  float spacings[3];
  float unusedOrigin[3];
  Attributes ofPoints, ofLines;
  float voxelToRas[4][4];
  char reserved[444];
  char voxelOrder[4];  // where each axis points, such as "LPS"
  char unused[36];
  dd_i32 lines, version, headerBytes;
};
static_assert(sizeof(TrkHeader) == 1000, "the format has no padding");

}  // namespace dd

#endif
