// Writes an image in VTK's legacy format, as STRUCTURED_POINTS.
#include <string.h>

#include "io/formats/vtk-image.h"
#include "io/numbers.h"

namespace dd {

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
  while (VtkLegacyTypes[type].type != header.type) type++;
  Text text;
  text.add("# vtk DataFile Version 3.0\nDiderot output");
  if (const char *space = vtkSpaceName(Grid(header))) text.format(" SPACE=%s", space);
  addGrid(text.add("\nBINARY\nDATASET STRUCTURED_POINTS\n"), header);
  const char *attribute = components == 3 ? "VECTORS" : components == 9 ? "TENSORS" : "SCALARS";
  text.format("POINT_DATA %lu\n%s values %s", header.count() / components, attribute, VtkLegacyTypes[type].name);
  if (components == 2 || components == 4) text.format(" %lu", components);
  OutputFile &file = files.add(path);
  file.write(text.add(attribute[0] == 'S' ? "\nLOOKUP_TABLE default\n" : "\n"));
  BigEndianSink samples(file, header.type);
  array.send(samples);
  file.write("\n", 1);
}

const OutputFormat vtkFormat = {refusesVtk, writeVtk, false, nullptr};

}  // namespace dd
