// Writes NIfTI-1, or NIfTI-2 where an axis is too long for that. Positions are converted to RAS; values stay as they
// are.
#include <string.h>

#include "io/formats/grid.h"
#include "io/formats/nifti.h"
#include "io/formats/planes.h"

namespace dd {

using namespace nifti;

void Header::set(const Field &field, double value, int index) {
  auto [offset, type] = field.versions[isVersion2];
  value += 0.0;
  convertSamples(reinterpret_cast<char *>(&value), SampleType::Float64, bytes + offset + index * bytesOf(type), type,
                 1);
}

// A qform is a rotation and spacings, so a sheared grid has none.
static bool setQform(Header &fields, const Grid &grid) {
  double r[3][3], volume = 0;
  for (int entry = 0; entry < 9; entry++)
    r[entry % 3][entry / 3] = grid.steps[entry / 3][entry % 3] / grid.spacing(entry / 3);
  for (int i = 0; i < 3; i++) {
    int j = (i + 1) % 3, k = (i + 2) % 3;
    if (__builtin_fabs(r[0][i] * r[0][j] + r[1][i] * r[1][j] + r[2][i] * r[2][j]) > 1e-4) return false;
    volume += r[0][i] * (r[1][j] * r[2][k] - r[1][k] * r[2][j]);
  }
  for (int i = 0; i < 3 && volume < 0; i++) r[i][2] = -r[i][2];
  // Each row is the quaternion times four times one of its parts. The largest part gives the most exact row.
  double rows[4][4] = {{1 + r[0][0] + r[1][1] + r[2][2], r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]},
                       {r[2][1] - r[1][2], 1 + r[0][0] - r[1][1] - r[2][2], r[0][1] + r[1][0], r[0][2] + r[2][0]},
                       {r[0][2] - r[2][0], r[0][1] + r[1][0], 1 - r[0][0] + r[1][1] - r[2][2], r[1][2] + r[2][1]},
                       {r[1][0] - r[0][1], r[0][2] + r[2][0], r[1][2] + r[2][1], 1 - r[0][0] - r[1][1] + r[2][2]}};
  int best = 0;
  for (int part = 1; part < 4; part++) best = rows[part][part] > rows[best][best] ? part : best;
  const double *q = rows[best];
  double norm = __builtin_sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]) * (q[0] < 0 ? -1 : 1);
  for (int i = 0; i < 3; i++) {
    fields.set(Quatern, q[i + 1] / norm, i);
    fields.set(Quatern, grid.origin[i], 3 + i);
  }
  fields.set(Pixdim, volume < 0 ? -1 : 1);
  return true;
}

static void setGeometry(Header &fields, Grid grid, LengthUnit unit) {
  enum { ScannerCode = 1, AlignedCode = 2 };
  int code = isAnatomical(grid.space) ? ScannerCode : AlignedCode;
  for (int i = 0; i < 2; i++) {
    if (grid.space != Space::LPS && (grid.space != Space::LAS || i == 1)) continue;
    grid.origin[i] = -grid.origin[i];
    for (double *step : grid.steps) step[i] = -step[i];
  }
  for (int index = 0; index < 8; index++)
    fields.set(Pixdim, index >= 1 && index <= 3 ? grid.spacing(index - 1) : 1, index);
  for (int entry = 0; entry < 12; entry++)
    fields.set(Srow, entry % 4 < 3 ? grid.steps[entry % 4][entry / 4] : grid.origin[entry / 4], entry);
  fields.set(SformCode, code);
  if (setQform(fields, grid)) fields.set(QformCode, code);
  fields.set(XyztUnits, int(unit == LengthUnit::Unknown && isAnatomical(grid.space) ? LengthUnit::Millimetre : unit));
}

// The standard puts a vector or a matrix on the fifth axis. A list goes on the fourth, as a series of volumes.
static void setAxes(Header &fields, const ArrayHeader &header, const Grid &grid) {
  Size components = componentsOf(header);
  AxisKind kind = components > 1 ? header.axes[0].kind : AxisKind::Unknown;
  bool isGeometric = kind == AxisKind::Vector || kind == AxisKind::Matrix;
  int rank = isGeometric ? 5 : components > 1 ? 4 : grid.axes;
  fields.set(Dim, rank);
  for (int index = 1; index < 8; index++)
    fields.set(Dim, double(index <= 3 ? grid.sizes[index - 1] : index == rank ? components : 1), index);
  if (!isGeometric) return;
  fields.set(IntentCode, kind == AxisKind::Vector ? Vector : GeneralMatrix);
  for (int index = 0; index < 2 && kind == AxisKind::Matrix; index++)
    fields.set(IntentP, __builtin_sqrt(double(components)), index);
  if (grid.space == Space::LPS || grid.space == Space::LAS)
    strcat(strcpy(fields.intentName(), FramePrefix), grid.space == Space::LPS ? "LPS" : "LAS");
}

static void writeNifti(OutgoingArray &array, const char *path, OutputFiles &files) {
  const ArrayHeader &header = array.header;
  Grid grid(header);
  Header fields;
  for (int axis = 0; axis < header.rank; axis++)
    fields.isVersion2 = fields.isVersion2 || header.axes[axis].size > 0x7fff;
  fields.set(SizeofHdr, double(fields.size()));
  memcpy(fields.magic(), fields.isVersion2 ? "n+2\0\r\n\x1a\n" : "n+1", fields.isVersion2 ? 8 : 4);
  fields.set(VoxOffset, double(fields.size() + 4));
  fields.set(Datatype, datatypes[int(header.type)]);
  fields.set(Bitpix, 8 * bytesOf(header.type));
  fields.set(SclSlope, 1);
  setAxes(fields, header, grid);
  setGeometry(fields, grid, header.geometry.unit);

  OutputFile &file = files.add(path);
  Owned<GzipSink> compressed(hasEnding(path, ".gz") ? new GzipSink(file) : nullptr);
  Sink &sink = compressed ? static_cast<Sink &>(*compressed) : file;
  sink.write(fields.bytes, fields.size() + 4);
  sendComponentByComponent(array, sink);
  if (compressed) compressed->finish();
}

const OutputFormat niftiFormat = {refusesOtherThanGrids, writeNifti, false, nullptr};

}  // namespace dd
