// Reads NIfTI-1, NIfTI-2 and Analyze 7.5: one file, or a header (.hdr) beside its samples (.img).
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "io/formats/grid.h"
#include "io/formats/nifti.h"
#include "io/packed-reader.h"

namespace dd {

using namespace nifti;

double Header::get(const Field &field, int index) const {
  auto [offset, type] = field.versions[isVersion2];
  char stored[8];
  double value;
  memcpy(stored, bytes + offset + index * bytesOf(type), bytesOf(type));
  if (isSwapped) swapBytes(stored, type, 1);
  convertSamples(stored, type, reinterpret_cast<char *>(&value), SampleType::Float64, 1);
  return value;
}

// A header begins with its own size, which tells the version and the byte order.
static bool recognize(const char *start, Header &header) {
  memcpy(header.bytes, start, 4);
  for (int variant = 0; variant < 4; variant++) {
    header.isVersion2 = variant & 1;
    header.isSwapped = variant & 2;
    if (header.get(SizeofHdr) == double(header.size())) return true;
  }
  return false;
}

static bool hasPairEnding(const char *path, const char *ending) {
  return hasEnding(path, ending) || hasEnding(path, Text().add(ending).add(".gz").string());
}

// Names the other file of a pair, and gives whether it exists. Either may be compressed. See src/nrrd/names.ts.
static bool findPartner(const char *path, const char *ending, const char *upperEnding, Text &partner) {
  Size stem = strlen(path) - (hasEnding(path, ".gz") ? 7 : 4);
  bool isCompressed = hasEnding(path, ".gz");
  for (int attempt = 0; attempt < 3; attempt++) {
    partner.clear();
    partner.add(path, stem)
        .add(path[stem + 1] < 'a' ? upperEnding : ending)
        .add(isCompressed != (attempt == 1) ? ".gz" : "");
    if (access(partner.string(), F_OK) == 0) return true;
  }
  return false;
}

static bool isDataOfPair(const char *path, Text &headerPath) {
  return hasPairEnding(path, ".img") && findPartner(path, ".hdr", ".HDR", headerPath);
}

bool isNifti(const InputFile &file) {
  Header header;
  Text partner;
  return recognize(file.start(), header) || isDataOfPair(file.path, partner);
}

namespace {

class NiftiReader final : public PackedReader {
 public:
  explicit NiftiReader(InputFile &file) {
    Text partner;
    bool isNamedByData = isDataOfPair(file.path, partner);
    Owned<InputFile> beside(isNamedByData ? new InputFile(partner.string()) : nullptr);
    if (beside) file.dataFiles.add(beside->path);
    InputFile &source = beside ? *beside : file;
    if (!recognize(source.start(), fields)) fail("\"%s\" is not a NIfTI or Analyze header", source.path);
    source.readNext(fields.bytes, fields.size());
    const char *magic = fields.magic();
    isAnalyze = magic[0] != 'n' || (magic[1] != '+' && magic[1] != 'i') || magic[2] != '1' + fields.isVersion2;
    readType();
    readAxes();
    readGeometry();

    Size offset = asCount(fields.get(VoxOffset), "its vox_offset");
    if (!isAnalyze && magic[1] == '+' && !beside) {
      setSource(file, greater(offset, fields.size() + 4) - fields.size());
      return;
    }
    if (!hasPairEnding(source.path, ".hdr"))
      fail("its samples should be in an .img file, but its own name does not end in .hdr");
    if (!beside) findPartner(file.path, ".img", ".IMG", partner);
    InputFile &data = openDataFile(file, beside ? file.path : partner.string());
    if (hasEnding(data.path, ".gz")) data.decompress();
    setSource(data, offset);
  }

 private:
  void readType() {
    int code = int(fields.get(Datatype)), type = 0;
    storage.isBigEndian = MachineIsBigEndian != fields.isSwapped;
    if (code == Rgb24 || code == Rgba32) {
      addAxis(code == Rgb24 ? 3 : 4, 1, AxisKind::Color);
    } else {
      while (type < int(SampleType::Bool) && datatypes[type] != code) type++;
      if (type == int(SampleType::Bool))
        fail("its datatype is %d; only integers, 32- and 64-bit reals and colours are supported", code);
      storage.type = SampleType(type);
      double slope = fields.get(SclSlope), intercept = fields.get(SclInter);
      if (slope != 0 && __builtin_isfinite(slope))
        storage.rescale = {slope, __builtin_isfinite(intercept) ? intercept : 0};
    }
    adoptStoredType();
  }

  void readAxes() {
    double rank = fields.get(Dim);
    if (rank < 1 || rank > 7) fail("its header gives it %g axes, and there can be 1 to 7", rank);
    for (int index = 1; index <= greater(int(rank), 3); index++) {
      double size = index <= rank ? fields.get(Dim, index) : 1;
      if (size < 1) fail("its axis %d has the size %g", index, size);
      if (index > 3 && size == 1) continue;
      ArrayAxis &axis = addAxis(asCount(size, "its dim"), 1, index <= 3 ? AxisKind::Space : AxisKind::List);
      if (index > 3 && !isAnalyze) applyIntent(axis);
    }
  }

  void applyIntent(ArrayAxis &axis) {
    int intent = int(fields.get(IntentCode));
    if (intent == Displacement || intent == Vector || intent == Points) axis.kind = AxisKind::Vector;
    if (intent == GeneralMatrix && fields.get(IntentP, 0) == fields.get(IntentP, 1)) axis.kind = AxisKind::Matrix;
    if (intent == SymmetricMatrix) axis.kind = AxisKind::SymmetricMatrix;
    if (intent == SymmetricMatrix && axis.size == 6) setTensorOrder(axis, "xx,yx,yy,zx,zy,zz");
  }

  // Old writers leave 0 for an axis that they do not use, and signs have no meaning here.
  double spacing(int axis) const {
    double value = __builtin_fabs(fields.get(Pixdim, axis + 1));
    bool isUsed = axis < fields.get(Dim) && fields.get(Dim, axis + 1) > 1;
    if (!(value > 0) && isUsed) fail("its spacing on axis %d, pixdim[%d], is %g", axis, axis + 1, value);
    return value > 0 ? value : 1;
  }

  void readQform(Grid &grid) const {
    double b = fields.get(Quatern, 0), c = fields.get(Quatern, 1), d = fields.get(Quatern, 2);
    double rest = 1 - (b * b + c * c + d * d);
    if (rest < -1e-4) fail("its qform is not a rotation");
    // For a half turn, a is 0, and the square root would magnify the rounding of the others.
    double a = rest > (fields.isVersion2 ? 1e-15 : 1e-7) ? __builtin_sqrt(rest) : 0,
           norm = a * a + b * b + c * c + d * d;
    double columns[3][3] = {{a * a + b * b - c * c - d * d, 2 * (b * c + a * d), 2 * (b * d - a * c)},
                            {2 * (b * c - a * d), a * a + c * c - b * b - d * d, 2 * (c * d + a * b)},
                            {2 * (b * d + a * c), 2 * (c * d - a * b), a * a + d * d - b * b - c * c}};
    for (int axis = 0; axis < 3; axis++) {
      double length = axis == 2 && fields.get(Pixdim) < 0 ? -spacing(axis) : spacing(axis);
      for (int i = 0; i < 3; i++) grid.steps[axis][i] = columns[axis][i] / norm * length;
      grid.origin[axis] = fields.get(Quatern, 3 + axis);
    }
  }

  void readGeometry() {
    Grid grid;
    bool hasSform = !isAnalyze && fields.get(SformCode) > 0, hasQform = !isAnalyze && fields.get(QformCode) > 0;
    for (int i = 0; i < 3 && hasSform; i++) {
      for (int axis = 0; axis < 3; axis++) grid.steps[axis][i] = fields.get(Srow, 4 * i + axis);
      grid.origin[i] = fields.get(Srow, 4 * i + 3);
    }
    if (hasQform && !hasSform) readQform(grid);
    if (hasSform || hasQform) grid.space = Space::RAS;
    for (int axis = 0; axis < 3 && grid.space == Space::None; axis++) grid.steps[axis][axis] = spacing(axis);
    grid.place(header);
    const int unit = isAnalyze ? 0 : int(fields.get(XyztUnits)) & 7;
    if (unit <= int(LengthUnit::Micrometre)) header.geometry.unit = LengthUnit(unit);

    Text name;
    name.add(fields.intentName(), strnlen(fields.intentName(), 16));
    if (grid.space == Space::None || strncmp(name.string(), FramePrefix, strlen(FramePrefix)) != 0) return;
    setFrame(header.geometry, anatomicalSpaceNamed(name.string() + strlen(FramePrefix)));
  }

  Header fields;
  bool isAnalyze;
};

}  // namespace

Reader *openNifti(InputFile &file, Wanted) { return new NiftiReader(file); }

}  // namespace dd
