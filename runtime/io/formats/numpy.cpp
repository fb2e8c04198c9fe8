// Reads and writes NumPy's .npy files.
#include "io/formats/numpy.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/formats/grid.h"
#include "io/packed-reader.h"

namespace dd {

// For each SampleType.
static const char *const dtypes[] = {"i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "b1"};

void setDtype(Storage &storage, const char *dtype) {
  const char *name = dtype + strspn(dtype, "<>|=");
  // "uint16" is "u2".
  Text brief;
  if (!strncmp(name, "int", 3) || !strncmp(name, "uint", 4) || !strncmp(name, "float", 5))
    name = brief.format("%c%d", name[0], atoi(name + strcspn(name, "0123456789")) / 8).string();
  if (strcmp(name, "bool") == 0) name = "b1";
  if (dtype[0] == '<' || dtype[0] == '>') storage.isBigEndian = dtype[0] == '>';
  storage.isHalf = strcmp(name, "f2") == 0;
  for (const char *const &known : dtypes) {
    if (strcmp(storage.isHalf ? "u2" : name, known) == 0) return void(storage.type = SampleType(&known - dtypes));
  }
  fail("its samples have the type \"%.40s\"; only integers, reals and booleans are supported", dtype);
}

Text &addDtype(Text &text, SampleType type) {
  return text.add(bytesOf(type) == 1 ? "|" : MachineIsBigEndian ? ">" : "<").add(dtypes[int(type)]);
}

void markComponents(ArrayHeader &header, Storage &storage, const ImageType *image) {
  if (!image || header.rank <= image->dimension) return;
  ArrayAxis *axes = header.axes;
  Size components = image->components;
  while (header.rank > image->dimension + 1 && axes[0].size < components &&
         components % (axes[0].size * axes[1].size) == 0) {
    for (int index = 0; index < storage.rank; index++) {
      StoredAxis &stored = storage.axes[index];
      if (stored.axis == 1) stored.step *= axes[0].size;
      if (stored.axis > 0) stored.axis--;
    }
    axes[0].size *= axes[1].size;
    header.rank--;
    for (int index = 1; index < header.rank; index++) axes[index] = axes[index + 1];
  }
  if (axes[0].size == components && components > 1) axes[0].kind = AxisKind::List;
}

namespace {

class NpyReader final : public PackedReader {
 public:
  NpyReader(InputFile &file, const ImageType *image) {
    readDictionary(file);
    Text dtype, shape;
    const char *type = valueOf("descr"), *sizes = valueOf("shape");
    if (*type != '\'' && *type != '"') fail("it holds records, and not plain numbers");
    setDtype(storage, dtype.add(type + 1, strcspn(type + 1, "'\"")).string());
    adoptStoredType();
    // Python 2 wrote an L after each size.
    for (sizes += *sizes == '('; *sizes && *sizes != ')'; sizes++) shape.add(*sizes == 'L' ? " " : sizes, 1);
    double lengths[MostAxes];
    int rank = readNumbers(shape.string(), lengths, MostAxes, "its shape");
    for (int axis = rank - 1; axis >= 0; axis--) header.addAxis(asCount(lengths[axis], "its shape"));
    bool isFortran = *valueOf("fortran_order") == 'T';
    for (int index = 0; index < rank; index++) {
      int axis = isFortran ? rank - 1 - index : index;
      storage.addAxis({header.axes[axis].size, 1, axis});
    }
    markComponents(header, storage, image);
    setSource(file, 0);
  }

 private:
  void readDictionary(InputFile &file) {
    constexpr Size Longest = 1 << 20;
    unsigned char start[12] = {};
    file.readNext(start, 8);
    if (start[6] < 1 || start[6] > 3) fail("it has version %d of the .npy format, which is not supported", start[6]);
    file.readNext(start + 8, start[6] == 1 ? 2 : 4);
    Size length = start[8] | start[9] << 8 | start[10] << 16 | Size(start[11]) << 24;
    if (length > Longest) fail("its header claims to be %lu bytes long", length);
    file.readNext(dictionary.extend(length), length);
    dictionary.push(0);
  }

  const char *valueOf(const char *key) const {
    const char *found = strstr(dictionary.data(), key);
    if (!found) fail("its header has no \"%s\"", key);
    found += strlen(key) + (found[strlen(key)] != 0);
    return found + strspn(found, ": ");
  }

  List<char> dictionary;
};

}  // namespace

// A sequence of matrices has the shape that an image of one axis would have.
Reader *openNpy(InputFile &file, Wanted wanted) {
  const ImageType line = {1, wanted.components, wanted.sample, false, ""};
  return new NpyReader(file, wanted.components > 1 ? &line : wanted.image);
}

static void writeNpy(OutgoingArray &array, const char *path, OutputFiles &files) {
  constexpr Size Preamble = 10, Alignment = 64;
  const ArrayHeader &header = array.header;
  Text text;
  addDtype(text.add("{'descr': '"), header.type).add("', 'fortran_order': False, 'shape': (");
  for (int axis = header.rank - 1; axis >= 0; axis--) {
    Size size = header.axes[axis].size, side = Size(__builtin_sqrt(double(size)));
    if (header.axes[axis].kind == AxisKind::Matrix) text.format("%lu, %lu, ", side, side);
    else text.format("%lu, ", size);
  }
  text.add(")}");
  while ((Preamble + text.size() + 1) % Alignment != 0) text.add(" ");
  text.add("\n");
  const char preamble[Preamble] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, char(text.size()), char(text.size() >> 8)};
  OutputFile &file = files.add(path);
  file.write(preamble, Preamble);
  file.write(text);
  array.send(file);
}

const OutputFormat npyFormat = {nullptr, writeNpy, true, nullptr};

}  // namespace dd
