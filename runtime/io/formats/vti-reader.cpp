// Reads the XML of a .vti file: the grid, its pieces, and the arrays on them. A .pvti file has each piece
// in a .vti file of its own.
#include "io/formats/vti.h"

#include <string.h>

#include "core/error.h"
#include "io/formats/vtk-image.h"

namespace dd {

// Whether the array is the one that its <PointData> or <CellData> names for a role, such as "Vectors".
static bool hasRole(const XmlElement &array, const char *role) {
  const char *name = array.parent->attribute(role);
  return name && strcmp(name, array.attribute("Name", "")) == 0;
}

static bool isOnCells(const XmlElement &array) { return array.parent->isNamed("CellData"); }

static bool isArrayOfPiece(const XmlElement &element) {
  const XmlElement *data = element.parent;
  return element.isNamed("DataArray") && data && (data->isNamed("PointData") || data->isNamed("CellData")) &&
         data->parent && data->parent->isNamed("Piece");
}

// Among the arrays of the first piece.
static const XmlElement &chooseArray(const XmlDocument &document, const Wanted &wanted) {
  VtkArrayChoice choice(wanted);
  const XmlElement *best = nullptr, *piece = nullptr;
  for (const XmlElement *array : document.elements) {
    if (!isArrayOfPiece(*array) || array->parent->parent != (piece = piece ? piece : array->parent->parent)) continue;
    const Size components = asCount(array->number("NumberOfComponents", 1), "NumberOfComponents");
    const bool isActive = hasRole(*array, "Scalars") || hasRole(*array, "Vectors") || hasRole(*array, "Tensors");
    if (choice.consider(array->attribute("Name", ""), components, isActive, isOnCells(*array))) best = array;
  }
  choice.check();
  return *best;
}

static void addComponents(ArrayHeader &header, const XmlElement &array) {
  int type = 0;
  while (type < int(SampleType::Bool) && strcmp(VtkXmlTypes[type], array.require("type")) != 0) type++;
  if (type == int(SampleType::Bool))
    fail("its samples have the type \"%.40s\", which is not supported", array.require("type"));
  header.type = SampleType(type);
  Size size = asCount(array.number("NumberOfComponents", 1), "NumberOfComponents");
  if (size == 1) return;
  ArrayAxis &axis = header.addAxis(size, AxisKind::List);
  if (hasRole(array, "Vectors")) axis.kind = AxisKind::Vector;
  if (hasRole(array, "Normals")) axis.kind = AxisKind::CovariantVector;
  if (hasRole(array, "Tensors") && size == 9) axis.kind = AxisKind::Matrix;
  if (hasRole(array, "Tensors") && size == 6) setTensorOrder(axis, VtkTensorOrder);
}

static VtkGrid gridOf(const XmlElement &image, const char *extent) {
  VtkGrid grid;
  readExactly(extent, grid.extent, 6, "its Extent");
  readExactly(image.attribute("Origin", "0 0 0"), grid.origin, 3, "its Origin");
  readExactly(image.attribute("Spacing", "1 1 1"), grid.spacings, 3, "its Spacing");
  readExactly(image.attribute("Direction", "1 0 0 0 1 0 0 0 1"), grid.turn, 9, "its Direction");
  if (const char *space = image.attribute("Space")) grid.space = anatomicalSpaceNamed(space);
  return grid;
}

static ArrayHeader headerOf(const XmlElement &array, const VtkGrid &grid) {
  ArrayHeader header;
  addComponents(header, array);
  grid.addAxes(header, isOnCells(array));
  return header;
}

namespace {

struct VtkXml : XmlDocument {
  explicit VtkXml(InputFile &file) : XmlDocument("AppendedData") {
    if (!file.isSeekable()) fail("a .vti file cannot be read from a pipe or through gzip");
    rewind(file.stream());
    List<char> bytes;
    do {
      bytes.clear();
      file.readSome(bytes, 1 << 16);
    } while (parse(bytes.data(), bytes.size()));
    image = find("ImageData") ?: find("PImageData");
    if (!find("VTKFile") || !image || !find("Piece")) fail("it is an XML file, but not a VTK image");
  }

  const XmlElement *image;
};

// The pieces are boxes that may overlap. They are read one after the other.
class PiecesReader final : public Reader {
 public:
  PiecesReader(InputFile &file, Owned<VtkXml> &given, const Wanted &wanted) : file(file), xml(given.release()) {
    whole = gridOf(*xml->image, xml->image->require("WholeExtent"));
    forEachFile(true, [&](InputFile &own, const VtkXml &document) {
      if (header.rank == 0) {
        const XmlElement &array = chooseArray(document, wanted);
        name.add(array.attribute("Name", ""));
        onCells = isOnCells(array);
        header = headerOf(array, whole);
        firstAxis = header.axes[0].kind != AxisKind::Space;
      }
      forEachPiece(own, document, [&](const Box &box, Reader &) { boxes.push(box); });
    });
    checkCover();
  }

  void readInto(char *to, SampleType type, const dd_i64 *strides) override {
    ArrayHeader converted = header;
    converted.type = type;
    const Array target = Array::wrap(converted, to, strides, Memory::Borrowed);
    forEachFile(false, [&](InputFile &own, const VtkXml &document) {
      forEachPiece(own, document, [&](const Box &box, Reader &reader) {
        char *corner = to;
        for (int axis = 0; axis < 3; axis++) corner += dd_i64(box.first[axis]) * target.strides[firstAxis + axis];
        reader.readInto(corner, type, target.strides);
      });
    });
  }

 private:
  struct Box {
    Size first[3], end[3];
  };

  template <class Use> void forEachFile(bool isFirstTime, Use use) {
    if (xml->image->isNamed("ImageData")) return use(file, *xml);
    for (const XmlElement *piece : xml->elements) {
      if (!piece->isNamed("Piece")) continue;
      Text path;
      addBeside(path, file.path, piece->require("Source"));
      if (isFirstTime) file.dataFiles.add(path.string());
      try {
        InputFile own(path.string());
        use(own, VtkXml(own));
      } catch (const Error &error) {
        fail("its piece \"%s\": %s", path.string(), error.message);
      }
    }
  }

  template <class Use> void forEachPiece(InputFile &own, const VtkXml &document, Use use) {
    for (const XmlElement *array : document.elements) {
      if (!isArrayOfPiece(*array) || isOnCells(*array) != onCells ||
          strcmp(array->attribute("Name", ""), name.string()))
        continue;
      VtkGrid piece;
      readExactly(array->parent->parent->require("Extent"), piece.extent, 6, "its Extent");
      const ArrayHeader part = headerOf(*array, piece);
      if (part.count() == 0) continue;
      if (part.type != header.type || part.rank != firstAxis + 3 ||
          (firstAxis && part.axes[0].size != header.axes[0].size))
        fail("its pieces differ in their type or components");
      Box box;
      for (int axis = 0; axis < 3; axis++) {
        box.first[axis] = asCount(piece.extent[2 * axis] - whole.extent[2 * axis], "the start of a piece");
        box.end[axis] = box.first[axis] + piece.size(axis, onCells);
        if (box.end[axis] > whole.size(axis, onCells)) fail("a piece of it lies outside its WholeExtent");
      }
      const Owned<Reader> reader(openVtkDataArray(own, document, *array, part));
      reader->checkLength();
      use(box, *reader);
    }
  }

  // Only a plane in which a piece has just ended can have a gap that the plane before it has not.
  void checkCover() const {
    const Size width = whole.size(0, onCells), height = whole.size(1, onCells), depth = whole.size(2, onCells);
    double covered = 0;
    for (const Box &box : boxes)
      covered += double(box.end[0] - box.first[0]) * (box.end[1] - box.first[1]) * (box.end[2] - box.first[2]);
    bool isCovered = header.count() > 0 && covered >= double(width) * height * depth;
    List<char> plane(isCovered ? width * height : 0);
    for (Size z = 0, next; z < depth && isCovered; z = next) {
      plane.fillBytes(0);
      next = depth;
      for (const Box &box : boxes) {
        if (z < box.first[2] || z >= box.end[2]) continue;
        next = lesser(next, box.end[2]);
        for (Size y = box.first[1]; y < box.end[1]; y++)
          memset(&plane[y * width + box.first[0]], 1, box.end[0] - box.first[0]);
      }
      isCovered = !memchr(plane.data(), 0, plane.size());
    }
    if (!isCovered) fail("its pieces do not cover its WholeExtent");
  }

  InputFile &file;
  Owned<VtkXml> xml;
  VtkGrid whole;
  Text name;  // of the array
  bool onCells = false;
  int firstAxis = 0;  // the header's axis for x
  List<Box> boxes;
};

}  // namespace

Reader *openVti(InputFile &file, Wanted wanted) {
  Owned<VtkXml> xml(new VtkXml(file));
  int pieces = 0;
  for (const XmlElement *element : xml->elements) pieces += element->isNamed("Piece");
  if (pieces > 1 || !xml->image->isNamed("ImageData")) return new PiecesReader(file, xml, wanted);
  const XmlElement &array = chooseArray(*xml, wanted);
  return openVtkDataArray(file, *xml, array,
                          headerOf(array, gridOf(*xml->image, xml->find("Piece")->require("Extent"))));
}

}  // namespace dd
