// Reads and writes images in VTK's legacy format, as STRUCTURED_POINTS. A file's first attribute is its array.
#include <string.h>

#include "core/error.h"
#include "io/formats.h"
#include "io/numbers.h"
#include "io/stream-reader.h"

namespace dd {

// The first of each type is written.
static const struct {
  const char *name;
  SampleType type;
} types[] = {
    {"char", SampleType::Int8},          {"signed_char", SampleType::Int8},     {"unsigned_char", SampleType::UInt8},
    {"short", SampleType::Int16},        {"unsigned_short", SampleType::UInt16}, {"int", SampleType::Int32},
    {"unsigned_int", SampleType::UInt32}, {"vtktypeint64", SampleType::Int64},   {"vtktypeuint64", SampleType::UInt64},
    {"long", SampleType::Int64},         {"unsigned_long", SampleType::UInt64}, {"float", SampleType::Float32},
    {"double", SampleType::Float64},     {"unsigned_char", SampleType::Bool},
};

class VtkReader final : public StreamReader {
 public:
  explicit VtkReader(InputFile &file) : file(file) {
    stream = file.stream();
    isBigEndian = true;
    skipLine();
    skipLine();
    isText = nextIs("ASCII");
    if (!isText && !is("BINARY")) fail("its third line is neither ASCII nor BINARY");
    if (!nextIs("DATASET") || !nextIs("STRUCTURED_POINTS")) fail("it is a VTK file, but not of STRUCTURED_POINTS");
    while (readGrid()) continue;
    readAttribute();
    skipLine();
    addGridAxes();
  }

 private:
  // VTK writes all bytes as colours, which in text are fractions of 255.
  void read(char *to, Size count) override {
    if (!isText || !isColor) return StreamReader::read(to, count);
    for (Size index = 0; index < count; index++, done++) {
      double share;
      if (parseNumber(nextWord(), SampleType::Float64, &share) != Parsed::Whole || !(share >= 0 && share <= 1)) {
        fail("its value %lu is missing, or is not a colour from 0 to 1", done + 1);
      }
      to[index] = char(int(255 * share + 0.5));
    }
  }

  bool is(const char *keyword) const { return strcasecmp(last, keyword) == 0; }
  bool nextIs(const char *keyword) {
    last = nextWord();
    return is(keyword);
  }
  void skipLine() {
    List<char> line;
    file.readLine(line);
  }

  template <class T> void readNumbers(T *to, int count, SampleType type) {
    for (int index = 0; index < count; index++) {
      Parsed result = parseNumber(last = nextWord(), type, to + index);
      if (result != Parsed::Whole) fail("its header has \"%.40s\", which %s", last, explain(result, type));
    }
  }
  Size readCount() {
    Size count;
    readNumbers(&count, 1, SampleType::UInt64);
    return count;
  }
  void readType() {
    last = nextWord();
    for (const auto &entry : types) {
      if (is(entry.name)) return void(header.type = entry.type);
    }
    fail("its samples have the type \"%.40s\", which is not supported", last);
  }

  // Gives false at the first word that does not describe the grid.
  bool readGrid() {
    if (nextIs("DIMENSIONS")) readNumbers(sizes, 3, SampleType::UInt64);
    else if (is("SPACING") || is("ASPECT_RATIO")) readNumbers(spacings, 3, SampleType::Float64);
    else if (is("ORIGIN")) readNumbers(origin, 3, SampleType::Float64);
    else if (is("DIRECTION")) readNumbers(turn, 9, SampleType::Float64);
    else if (!is("POINT_DATA") && !is("CELL_DATA")) return false;
    else onCells = is("CELL_DATA"), values = readCount();
    return true;
  }

  void readAttribute() {
    ArrayAxis components;
    components.kind = AxisKind::List;
    bool isScalars = is("SCALARS");
    if (isScalars || is("VECTORS") || is("NORMALS") || is("TENSORS")) {
      components.size = isScalars ? 1 : is("TENSORS") ? 9 : 3;
      if (!isScalars)
        components.kind = is("TENSORS")   ? AxisKind::Matrix
                          : is("VECTORS") ? AxisKind::Vector
                                          : AxisKind::CovariantVector;
      nextWord();
      readType();
    } else if (is("TENSORS6")) {
      components.size = 6;
      setTensorOrder(components, VtkTensorOrder);
      nextWord();
      readType();
    } else if (is("COLOR_SCALARS")) {
      nextWord();
      components.size = readCount();
      components.kind = AxisKind::Color;
      isColor = true;
      header.type = SampleType::UInt8;
    } else if (is("FIELD") && values > 0) {
      for (int word = 0; word < 3; word++) nextWord();
      components.size = readCount();
      readCount();
      readType();
    } else {
      fail("its header has \"%.40s\" where SCALARS, VECTORS or TENSORS should be", last);
    }
    if (isScalars) {
      if (!nextIs("LOOKUP_TABLE") &&
          (parseNumber(last, SampleType::UInt64, &components.size) != Parsed::Whole || !nextIs("LOOKUP_TABLE"))) {
        fail("its SCALARS have no LOOKUP_TABLE");
      }
      nextWord();
    }
    if (components.size != 1) header.addAxis(0) = components;
  }

  void addGridAxes() {
    Geometry &geometry = header.geometry;
    bool isTurned = false;
    for (int entry = 0; entry < 9; entry++) isTurned = isTurned || turn[entry] != (entry % 4 == 0);
    geometry.dimension = isTurned ? 3 : 0;
    geometry.hasOrigin = isTurned;
    for (int i = 0; i < 3; i++) geometry.origin[i] = origin[i];
    Size components = header.count();
    for (int index = 0; index < 3; index++) {
      // The value of a cell lies at its centre, between two points.
      bool isBetween = onCells && sizes[index] > 1;
      ArrayAxis &axis = header.addAxis(sizes[index] - isBetween, AxisKind::Space);
      axis.spacing = spacings[index];
      axis.start = origin[index] + isBetween * axis.spacing / 2;
      axis.hasDirection = isTurned;
      for (int i = 0; i < 3 && isTurned; i++) {
        axis.direction[i] = turn[3 * i + index] * axis.spacing;
        geometry.origin[i] += isBetween * axis.direction[i] / 2;
      }
    }
    if (header.count() == 0 || header.count() / components != values)
      fail("its DIMENSIONS do not give its %lu values", values);
  }

  InputFile &file;
  const char *last = "";
  Size sizes[3] = {}, values = 0;
  double spacings[3] = {1, 1, 1}, origin[3] = {}, turn[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
  bool onCells = false, isColor = false;
};

Reader *openVtk(InputFile &file, Wanted) { return new VtkReader(file); }

class BigEndianSink final : public Sink {
 public:
  BigEndianSink(Sink &next, SampleType type) : next(next), type(type) {}

  void write(const void *bytes, Size count) override {
    char piece[16384];
    for (Size done = 0; done < count; done += sizeof piece) {
      Size length = lesser<Size>(sizeof piece, count - done);
      memcpy(piece, static_cast<const char *>(bytes) + done, length);
      if (!MachineIsBigEndian) swapBytes(piece, type, length / bytesOf(type));
      next.write(piece, length);
    }
  }

 private:
  Sink &next;
  SampleType type;
};

static const char *refusesVtk(const ArrayHeader &header, const char *) {
  int axes = gridAxesOf(header);
  Size components = componentsOf(header);
  bool fits = axes >= 1 && axes <= 3 && ((components >= 1 && components <= 4) || components == 9);
  return fits ? nullptr : "a VTK image needs a grid of up to 3 axes, with 1 to 4 or 9 components";
}

static void addGrid(Text &text, const ArrayHeader &header) {
  ArrayAxis grid[3];
  int axes = gridAxesOf(header);
  for (int index = 0; index < axes; index++) grid[index] = header.axes[header.rank - axes + index];
  Text spacings, origin, turn;
  for (int index = 0; index < 3; index++) {
    ArrayAxis &axis = grid[index];
    double *step = axis.direction;
    if (axis.hasDirection) axis.spacing = __builtin_sqrt(step[0] * step[0] + step[1] * step[1] + step[2] * step[2]);
    else step[index] = axis.spacing;
    addNumber(spacings.add(" "), axis.spacing);
    addNumber(origin.add(" "), header.geometry.hasOrigin ? header.geometry.origin[index] : axis.start);
  }
  bool isTurned = false;
  for (int entry = 0; entry < 9; entry++) {
    double value = grid[entry % 3].direction[entry / 3] / grid[entry % 3].spacing + 0.0;
    isTurned = isTurned || value != (entry % 4 == 0);
    addNumber(turn.add(" "), value);
  }
  text.format("DIMENSIONS %lu %lu %lu\n", grid[0].size, grid[1].size, grid[2].size);
  text.format("ORIGIN%s\nSPACING%s\n", origin.string(), spacings.string());
  if (isTurned) text.format("DIRECTION%s\n", turn.string());
}

static void writeVtk(OutgoingArray &array, const char *path, OutputFiles &files) {
  const ArrayHeader &header = array.header;
  Size components = componentsOf(header), type = 0;
  while (types[type].type != header.type) type++;
  Text text;
  addGrid(text.add("# vtk DataFile Version 3.0\nDiderot output\nBINARY\nDATASET STRUCTURED_POINTS\n"), header);
  const char *attribute = components == 3 ? "VECTORS" : components == 9 ? "TENSORS" : "SCALARS";
  text.format("POINT_DATA %lu\n%s values %s", header.count() / components, attribute, types[type].name);
  if (components == 2 || components == 4) text.format(" %lu", components);
  OutputFile &file = files.add(path);
  file.write(text.add(attribute[0] == 'S' ? "\nLOOKUP_TABLE default\n" : "\n"));
  BigEndianSink samples(file, header.type);
  array.send(samples);
  file.write("\n", 1);
}

const OutputFormat vtkFormat = {refusesVtk, writeVtk, false, nullptr};

}  // namespace dd
