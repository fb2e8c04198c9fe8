// Translates NRRD's names, and writes NRRD files. Their samples go straight from the strands to the file.
#include "io/nrrd-header.h"

#include <string.h>

#include "core/error.h"
#include "io/formats.h"
#include "io/gzip.h"
#include "io/numbers.h"

namespace dd {

// In the order of SampleType and of Space.
static const char *const typeNames[] = {
    "signed char",   "unsigned char",          "short", "unsigned short", "int",          "unsigned int",
    "long long int", "unsigned long long int", "float", "double",         "unsigned char"};
static const char *const spaceNames[] = {
    "???",        "right-anterior-superior", "left-anterior-superior", "left-posterior-superior", "right-up",
    "right-down", "scanner-xyz",             "3D-right-handed",        "3D-left-handed"};

// The first that fits an axis is written. A size of 0 fits all. Any kind that is not here is a list.
static const struct {
  const char *name;
  AxisKind kind;
  Size size;
} kinds[] = {
    {"???", AxisKind::Unknown, 0},
    {"space", AxisKind::Space, 0},
    {"domain", AxisKind::Space, 0},
    {"time", AxisKind::Time, 0},
    {"RGB-color", AxisKind::Color, 3},
    {"RGBA-color", AxisKind::Color, 4},
    {"2-vector", AxisKind::Vector, 2},
    {"3-vector", AxisKind::Vector, 3},
    {"4-vector", AxisKind::Vector, 4},
    {"vector", AxisKind::Vector, 0},
    {"point", AxisKind::Vector, 0},
    {"covariant-vector", AxisKind::CovariantVector, 0},
    {"normal", AxisKind::CovariantVector, 0},
    {"3-gradient", AxisKind::CovariantVector, 3},
    {"3-normal", AxisKind::CovariantVector, 3},
    {"2D-matrix", AxisKind::Matrix, 4},
    {"3D-matrix", AxisKind::Matrix, 9},
    {"2D-masked-matrix", AxisKind::MaskedMatrix, 5},
    {"3D-masked-matrix", AxisKind::MaskedMatrix, 10},
    {"2D-symmetric-matrix", AxisKind::SymmetricMatrix, 3},
    {"3D-symmetric-matrix", AxisKind::SymmetricMatrix, 6},
    {"2D-masked-symmetric-matrix", AxisKind::MaskedSymmetricMatrix, 4},
    {"3D-masked-symmetric-matrix", AxisKind::MaskedSymmetricMatrix, 7},
};

SampleType typeNamed(const char *name) {
  for (const char *const &known : typeNames) {
    if (strcmp(name, known) == 0) return SampleType(&known - typeNames);
  }
  fail("its samples have the type \"%s\", which is not a number's", name);
}

AxisKind kindNamed(const char *name) {
  for (const auto &entry : kinds) {
    if (strcmp(name, entry.name) == 0) return entry.kind;
  }
  return AxisKind::List;
}

// A space with time has "-time" after its name.
Space spaceNamed(const char *name) {
  for (const char *const &known : spaceNames) {
    if (strncmp(name, known, strlen(known)) == 0) return Space(&known - spaceNames);
  }
  return Space::None;
}

static const char *kindName(const ArrayAxis &axis) {
  for (const auto &entry : kinds) {
    if (entry.kind == axis.kind && (entry.size == 0 || entry.size == axis.size)) return entry.name;
  }
  return "list";
}

// `step` is the distance between its coordinates.
static void addVector(Text &text, const double *vector, int dimension, int step = 1) {
  for (int i = 0; i < dimension; i++) addNumber(text.add(i ? "," : " ("), vector[i * step] + 0.0);
  text.add(")");
}

static void addSpace(Text &text, const ArrayHeader &header) {
  const Geometry &geometry = header.geometry;
  if (geometry.space != Space::None) text.format("\nspace: %s", spaceNames[int(geometry.space)]);
  else text.format("\nspace dimension: %d", geometry.dimension);
  text.add("\nspace directions:");
  for (int axis = 0; axis < header.rank; axis++) {
    if (header.axes[axis].hasDirection) addVector(text, header.axes[axis].direction, geometry.dimension);
    else text.add(" none");
  }
  // Viewers take millimetres for granted.
  if (geometry.unit == LengthUnit::Metre || geometry.unit == LengthUnit::Micrometre) {
    text.add("\nspace units:");
    for (int i = 0; i < geometry.dimension; i++) text.add(geometry.unit == LengthUnit::Metre ? " \"m\"" : " \"um\"");
  }
  if (geometry.hasOrigin) addVector(text.add("\nspace origin:"), geometry.origin, geometry.dimension);
  if (memcmp(geometry.frame, Geometry().frame, sizeof geometry.frame) == 0) return;
  text.add("\nmeasurement frame:");
  for (int column = 0; column < geometry.dimension; column++)
    addVector(text, &geometry.frame[0][column], geometry.dimension, 3);
}

static bool hasSpacing(const ArrayAxis &axis) { return !axis.hasDirection && (axis.spacing != 1 || axis.start != 0); }

static void addSpacings(Text &text, const ArrayHeader &header) {
  Text spacings, starts, centers;
  bool any = false;
  for (int index = 0; index < header.rank; index++) {
    const ArrayAxis &axis = header.axes[index];
    any = any || hasSpacing(axis);
    bool applies = !axis.hasDirection && axis.kind < AxisKind::List;
    addNumber(spacings.add(" "), applies ? axis.spacing : __builtin_nan(""));
    addNumber(starts.add(" "), applies ? axis.start : __builtin_nan(""));
    centers.add(applies ? " node" : " ???");
  }
  if (any) text.format("\nspacings:%s\naxis mins:%s\ncenters:%s", spacings.string(), starts.string(), centers.string());
}

Text &addNrrdHeader(Text &text, const ArrayHeader &header, const char *encoding) {
  bool hasSpace = header.geometry.dimension > 0;
  text.format("NRRD000%d\ntype: %s\ndimension: %d\nsizes:", hasSpace ? 5 : 3, typeNames[int(header.type)], header.rank);
  for (int axis = 0; axis < header.rank; axis++) text.format(" %lu", header.axes[axis].size);
  text.add("\nkinds:");
  for (int axis = 0; axis < header.rank; axis++) text.add(" ").add(kindName(header.axes[axis]));
  if (hasSpace) addSpace(text, header);
  addSpacings(text, header);
  return text.format("\nendian: %s\nencoding: %s\n", MachineIsBigEndian ? "big" : "little", encoding);
}

static void writeRaw(OutgoingArray &array, const char *path, OutputFiles &files) { array.send(files.add(path)); }

static void writeAttached(OutgoingArray &array, const char *path, OutputFiles &files) {
  OutputFile &file = files.add(path);
  Text header;
  file.write(addNrrdHeader(header, array.header).add("\n"));
  array.send(file);
}

// ".gz.nrrd" promises a NRRD file with compressed samples, and ".nrrd.gz" a gzip file that holds a NRRD file.
static void writeCompressed(OutgoingArray &array, const char *path, OutputFiles &files) {
  OutputFile &file = files.add(path);
  GzipSink compressed(file);
  Text header;
  bool isWhole = hasEnding(path, ".gz");
  addNrrdHeader(header, array.header, isWhole ? "raw" : "gzip").add("\n");
  (isWhole ? static_cast<Sink &>(compressed) : file).write(header.string(), header.size());
  array.send(compressed);
  compressed.finish();
}

static void nameDataFile(const char *path, Text &name) { name.add(path, strlen(path) - strlen(".nhdr")).add(".raw"); }

static const char *refusesName(const ArrayHeader &, const char *path) {
  // Teem would take such a name for a pattern of numbered files, or for the end of the line.
  const char *percent = strchr(baseName(path), '%');
  bool isPattern = percent && percent[1 + strspn(percent + 1, "0123456789")] == 'd';
  if (isPattern || strpbrk(baseName(path), "\r\n"))
    fail("cannot write \"%s\": a header cannot name such a data file", path);
  // The user has not named the data file. Without its header it is no earlier result, and may be a scan.
  Text data;
  nameDataFile(path, data);
  const FileTarget samples(data.string());
  if (samples.exists && S_ISREG(samples.facts.st_mode) && !FileTarget(path).exists)
    fail("cannot write \"%s\": its samples would replace \"%s\". Move that file, or choose another name", path,
         data.string());
  return nullptr;
}

static void writeDetached(OutgoingArray &array, const char *path, OutputFiles &files) {
  Text header, data;
  nameDataFile(path, data);
  writeRaw(array, data.string(), files);
  files.add(path).write(addNrrdHeader(header, array.header).format("data file: ./%s\n", baseName(data.string())));
}

const OutputFormat nrrdFormat = {nullptr, writeAttached, false, nullptr};
const OutputFormat detachedNrrdFormat = {refusesName, writeDetached, false, nameDataFile};
const OutputFormat gzipNrrdFormat = {nullptr, writeCompressed, false, nullptr};
const OutputFormat rawFormat = {nullptr, writeRaw, true, nullptr};

}  // namespace dd
