// Reads an image in VTK's legacy format, STRUCTURED_POINTS: the grid, and then arrays that each begin with a keyword.
#include <string.h>

#include "core/error.h"
#include "io/formats/vtk-image.h"
#include "io/numbers.h"
#include "io/stream-reader.h"

namespace dd {

namespace {

class VtkReader final : public StreamReader {
 public:
  VtkReader(InputFile &file, const Wanted &wanted) : file(file), choice(wanted) {
    stream = file.stream();
    isBigEndian = true;
    nextLine();
    if (const char *note = strstr(nextLine(), "SPACE=")) readSpace(note + strlen("SPACE="));
    isText = nextIs("ASCII");
    if (!isText && !is("BINARY")) fail("its third line is neither ASCII nor BINARY");
    if (!nextIs("DATASET") || !nextIs("STRUCTURED_POINTS")) fail("it is a VTK file, but not of STRUCTURED_POINTS");
    while (!isAtBest && !nextIs("")) {
      if (readSection()) continue;
      if (choice.hasFit()) break;
      fail("its header has \"%.40s\" where SCALARS, VECTORS or TENSORS should be", last);
    }
    choice.check();
    if (!isAtBest && (!file.isSeekable() || fseek(stream, best.offset, SEEK_SET) != 0))
      fail("it has no array with the components that are needed");
    header.type = best.type;
    if (best.components.size != 1) header.addAxis(0) = best.components;
    grid.addAxes(header, best.onCells);
    if (header.count() == 0 || header.count() / best.components.size != best.values)
      fail("its DIMENSIONS do not give its %lu values", best.values);
  }

 private:
  struct Attribute {
    ArrayAxis components;
    SampleType type;
    Size values;
    bool onCells;
    long offset;
  };

  // VTK writes all bytes as colours, which in text are fractions of 255.
  void read(char *to, Size count) override {
    if (!isText || best.components.kind != AxisKind::Color) return StreamReader::read(to, count);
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
  // Without the blanks at its start.
  const char *nextLine() {
    line.clear();
    file.readLine(line);
    line.push(0);
    return line.data() + strspn(line.data(), " \t\r\n");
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
  SampleType readType() { return last = nextWord(), typeNamed(); }
  SampleType typeNamed() const {
    for (const auto &entry : VtkLegacyTypes) {
      if (is(entry.name)) return entry.type;
    }
    fail("its samples have the type \"%.40s\", which is not supported", last);
  }

  void readSpace(const char *name) {
    if (!strncmp(name, "RAS", 3) || !strncmp(name, "LAS", 3) || !strncmp(name, "LPS", 3))
      grid.space = anatomicalSpaceNamed(Text().add(name, 3).string());
  }

  // Blanks and other special characters are written as in "%20".
  static const char *decodeName(const char *word, Text &name) {
    for (unsigned code; *word; word++) {
      const bool isEscape =
          *word == '%' && strspn(word + 1, "0123456789abcdefABCDEF") >= 2 && sscanf(word + 1, "%2x", &code);
      name.format("%c", isEscape ? char(code) : *word);
      word += 2 * isEscape;
    }
    return name.string();
  }

  // Gives false at a keyword that it does not know.
  bool readSection() {
    if (is("DIMENSIONS")) {
      for (int axis = 0; axis < 3; axis++) grid.extent[2 * axis + 1] = double(readCount()) - 1;
    } else if (is("EXTENT")) readNumbers(grid.extent, 6, SampleType::Float64);
    else if (is("SPACING") || is("ASPECT_RATIO")) readNumbers(grid.spacings, 3, SampleType::Float64);
    else if (is("ORIGIN")) readNumbers(grid.origin, 3, SampleType::Float64);
    else if (is("DIRECTION")) readNumbers(grid.turn, 9, SampleType::Float64);
    else if (is("POINT_DATA") || is("CELL_DATA")) onCells = is("CELL_DATA"), values = readCount();
    else if (is("METADATA")) skipMetadata();
    else if (is("FIELD")) readField();
    else if (is("LOOKUP_TABLE")) nextWord(), skipSamples(readCount(), 4, SampleType::UInt8);
    else return readAttribute();
    return true;
  }

  bool readAttribute() {
    static const struct {
      const char *keyword;
      AxisKind kind;
      Size size;
    } roles[] = {{"SCALARS", AxisKind::List, 1},   {"COLOR_SCALARS", AxisKind::Color, 1},
                 {"VECTORS", AxisKind::Vector, 3}, {"NORMALS", AxisKind::CovariantVector, 3},
                 {"TENSORS", AxisKind::Matrix, 9}, {"TENSORS6", AxisKind::SymmetricMatrix, 6}};
    for (const auto &role : roles) {
      if (!is(role.keyword)) continue;
      ArrayAxis components = {role.size, role.kind};
      if (role.size == 6) setTensorOrder(components, VtkTensorOrder);
      Text name;
      decodeName(nextWord(), name);
      if (role.kind == AxisKind::Color) components.size = readCount();
      const SampleType type = role.kind == AxisKind::Color ? SampleType::UInt8 : readType();
      if (role.kind == AxisKind::List) {
        if (!nextIs("LOOKUP_TABLE") &&
            (parseNumber(last, SampleType::UInt64, &components.size) != Parsed::Whole || !nextIs("LOOKUP_TABLE"))) {
          fail("its SCALARS have no LOOKUP_TABLE");
        }
        nextWord();
      }
      offer(name.string(), {components, type, values, onCells, 0}, true);
      return true;
    }
    return false;
  }

  // A field before POINT_DATA or CELL_DATA is about the whole image, and holds such things as its time.
  void readField() {
    nextWord();
    for (Size left = readCount(); left > 0 && !isAtBest; left--) {
      if (nextIs("METADATA")) skipMetadata(), last = nextWord();
      Text name;
      decodeName(last, name);
      const Size components = readCount(), count = readCount();
      if (nextIs("string")) skipStrings(count * (lastComponents = components));
      else if (values == 0) skipSamples(count, components, typeNamed());
      else offer(name.string(), {{components, AxisKind::List}, typeNamed(), count, onCells, 0}, false);
    }
  }

  // The file stands on the line before the samples. A pipe cannot go back, so there the first array that fits is taken.
  void offer(const char *name, const Attribute &array, bool hasRole) {
    nextLine();
    if (choice.consider(name, array.components.size, hasRole, array.onCells)) {
      best = array;
      best.offset = ftell(stream);
      isAtBest = choice.isSettled() || (!file.isSeekable() && choice.hasFit());
    }
    if (!isAtBest) skipSamples(array.values, array.components.size, array.type, false);
  }

  void skipSamples(Size count, Size components, SampleType type, bool isOnLineBefore = true) {
    if (isOnLineBefore) nextLine();
    ArrayHeader array;
    array.type = type;
    array.addAxis(lastComponents = components), array.addAxis(count);
    if (!isText && file.isSeekable()) fseek(stream, long(lesser(array.bytes(), file.size())), SEEK_CUR);
    else if (!isText) file.readNext(nullptr, array.bytes());
    for (Size left = isText ? array.count() : 0; left > 0 && *nextWord();) left--;
  }

  // A string is a line, or follows its length. The length's first two bits say whether it has 8, 4, 2 or 1 bytes.
  void skipStrings(Size count) {
    for (nextLine(); count > 0 && !feof(stream); count--) {
      if (isText) {
        nextLine();
        continue;
      }
      const int first = getc(stream) & 255;
      Size length = first & 63;
      for (int left = 8 >> (first >> 6); --left > 0;) length = length << 8 | (getc(stream) & 255);
      file.readNext(nullptr, length);
    }
  }

  // It ends at a blank line, but a component without a name has one too.
  void skipMetadata() {
    nextLine();
    for (const char *text; *(text = nextLine());) {
      const bool hasNames = strncmp(text, "COMPONENT_NAMES", 15) == 0;
      for (Size left = hasNames ? lastComponents : 0; left > 0 && !feof(stream); left--) nextLine();
    }
  }

  InputFile &file;
  VtkArrayChoice choice;
  VtkGrid grid;
  List<char> line;
  const char *last = "";
  Size values = 0, lastComponents = 0;
  bool onCells = false;
  Attribute best = {};
  bool isAtBest = false;  // whether the file stands at the samples of the best array that it can have
};

}  // namespace

Reader *openVtk(InputFile &file, Wanted wanted) { return new VtkReader(file, wanted); }

}  // namespace dd
