// Writes a .vti file of one piece, with its samples appended as they are.
#include "io/formats/vti.h"
#include "io/formats/vtk-image.h"
#include "io/numbers.h"

namespace dd {

static void writeVti(OutgoingArray &array, const char *path, OutputFiles &files) {
  const ArrayHeader &header = array.header;
  Grid grid(header);
  Text text, extent;
  extent.format("0 %lu 0 %lu 0 %lu", grid.sizes[0] - 1, grid.sizes[1] - 1, grid.sizes[2] - 1);
  text.format(
      "<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"%sEndian\" "
      "header_type=\"UInt64\">\n",
      MachineIsBigEndian ? "Big" : "Little");
  text.format("<ImageData WholeExtent=\"%s\"", extent.string());
  for (int i = 0; i < 3; i++) addNumber(text.add(i ? " " : " Origin=\""), grid.origin[i] + 0.0);
  for (int i = 0; i < 3; i++) addNumber(text.add(i ? " " : "\" Spacing=\""), grid.spacing(i));
  for (int i = 0; i < 9; i++)
    addNumber(text.add(i ? " " : "\" Direction=\""), grid.steps[i % 3][i / 3] / grid.spacing(i % 3) + 0.0);
  if (const char *space = vtkSpaceName(grid)) text.format("\" Space=\"%s", space);
  Size components = componentsOf(header);
  AxisKind kind = header.axes[0].kind;
  const char *role = components == 3 && kind == AxisKind::Vector   ? "Vectors"
                     : components == 9 && kind == AxisKind::Matrix ? "Tensors"
                                                                   : "Scalars";
  text.format("\">\n<Piece Extent=\"%s\">\n<PointData %s=\"values\">\n", extent.string(), role);
  text.format("<DataArray type=\"%s\" Name=\"values\" NumberOfComponents=\"%lu\" format=\"appended\" offset=\"0\"/>\n",
              VtkXmlTypes[int(header.type)], components);
  OutputFile &file = files.add(path);
  file.write(text.add("</PointData>\n</Piece>\n</ImageData>\n<AppendedData encoding=\"raw\">\n_"));
  dd_u64 bytes = header.bytes();
  file.write(&bytes, sizeof bytes);
  array.send(file);
  file.write(Text().add("\n</AppendedData>\n</VTKFile>\n"));
}

const OutputFormat vtiFormat = {refusesOtherThanGrids, writeVti, false, nullptr};

}  // namespace dd
