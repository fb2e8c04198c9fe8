// Lays an image out for probes, and places it in the program's world space.
#include "core/image.h"

#include "core/budget.h"
#include "core/error.h"
#include "core/image-layout.h"
#include "core/paged-image.h"

namespace dd {

// A slice is an image with fewer axes than its world space has. It is probed in its own plane.
static bool isSlice(const ArrayHeader &image) { return image.geometry.dimension > image.rank - 1; }

// Where a file names a space but gives only spacings or bounds, its axes lie along that space's.
static void completeGeometry(ArrayHeader &image) {
  Geometry &geometry = image.geometry;
  if (geometry.dimension != image.rank - 1) return;
  for (int index = 0; index < geometry.dimension; index++) {
    ArrayAxis &axis = image.axes[index + 1];
    if (!geometry.hasOrigin) geometry.origin[index] = axis.start;
    if (!axis.hasDirection) axis.direction[index] = axis.spacing;
    axis.hasDirection = true;
  }
  geometry.hasOrigin = true;
}

// An axis without a kind is a list, unless a measurement frame shows that it holds vectors or tensors.
static AxisKind kindOfComponents(const ArrayAxis &axis, const Geometry &geometry) {
  if (axis.kind >= AxisKind::List) return axis.kind;
  bool hasFrame = __builtin_memcmp(geometry.frame, Geometry().frame, sizeof geometry.frame) != 0;
  if (axis.kind != AxisKind::Unknown || !hasFrame || axis.size == 1) return AxisKind::List;
  Size dimension = geometry.dimension;
  return axis.size == dimension               ? AxisKind::Vector
         : axis.size == dimension * dimension ? AxisKind::Matrix
                                              : AxisKind::List;
}

// Probes reckon within a row, and count rows, in 32 bits.
static void checkSizes(const ArrayHeader &image) {
  for (int axis = 1; axis < image.rank; axis++) {
    if (image.axes[axis].size == 0) fail("it has no samples");
    if (image.axes[axis].size > 0x7fffffff) fail("it has more than 2147483647 samples on one axis");
  }
  Size row = image.axes[0].size * image.axes[1].size;
  if (row > 0x7fffffff) fail("it has more than 2147483647 numbers in one row");
  if (image.count() / row > 0x7fffffff) fail("it has more than 2147483647 rows");
}

// The reader's own samples as the image, if they need no conversion.
static Array shareSamples(const Reader &reader, const ImageAxes &axes, const ArrayHeader &header) {
  Array image = reader.inMemory();
  if (!image || image.type != header.type) return Array();
  Array file = image;
  static_cast<ArrayHeader &>(image) = header;
  if (axes.components >= 0) image.strides[0] = file.strides[axes.components];
  for (int axis = 0; axis < axes.dimension; axis++) image.strides[axis + 1] = file.strides[axes.spatial[axis]];
  if (!image.isDense()) return Array();
  image.setDenseStrides();
  return image;
}

static ArrayAxis storedComponents(const ArrayHeader &file, const ImageAxes &axes) {
  ArrayAxis stored = axes.components < 0 ? ArrayAxis() : file.axes[axes.components];
  stored.kind = kindOfComponents(stored, file.geometry);
  return stored;
}

static ArrayHeader unmappedHeader(const ArrayHeader &file, const ImageType &type, const ImageAxes &axes, const ArrayAxis &stored) {
  ArrayHeader header;
  header.type = type.sample;
  header.geometry = file.geometry;
  header.addAxis(greater<Size>(stored.size, type.components), axes.unpack ? AxisKind::Matrix : stored.kind);
  for (int axis = 0; axis < axes.dimension; axis++) header.addAxis(0) = file.axes[axes.spatial[axis]];
  completeGeometry(header);
  checkSizes(header);
  double toIndex[3][4];
  worldToIndex(header, toIndex);
  return header;
}

ImageLayout::ImageLayout(const ArrayHeader &file, const ImageType &type)
    : axes(findImageAxes(file, type)),
      stored(storedComponents(file, axes)),
      unmapped(unmappedHeader(file, type, axes, stored)),
      map(stored, file.geometry, file.geometry.frame, axes.unpack),
      image(unmapped) {
  if (map.changesNothing()) return;
  image.axes[0].size = type.components;
  __builtin_memcpy(image.geometry.frame, Geometry().frame, sizeof image.geometry.frame);
}

void ImageLayout::findStrides(dd_i64 *strides) const {
  dd_i64 stride = bytesOf(unmapped.type);
  if (axes.components >= 0) strides[axes.components] = stride;
  for (int axis = 0; axis < axes.dimension; axis++) strides[axes.spatial[axis]] = stride *= unmapped.axes[axis].size;
}

static Array convertSamples(Reader &reader, const ImageLayout &layout) {
  reader.checkLength();
  Text subject, sizes;
  subject.format("its samples, %s of the type %s,", reader.header.describeSizes(sizes), nameOf(layout.image.type));
  requireMemory(double(layout.unmapped.bytes()), subject.string(),
                reader.inMemory() ? "Give the name of a file, which is read in parts"
                                  : "It can only be read whole. Store it without compression, or as Zarr or tiled TIFF");
  Array image = Array::allocate(layout.unmapped);
  dd_i64 strides[MostAxes] = {};
  layout.findStrides(strides);
  reader.readInto(image.samples, image.type, strides);
  return image;
}

Array readImage(Reader &reader, const ImageLayout &layout) {
  Array image = layout.map.changesNothing() ? shareSamples(reader, layout.axes, layout.unmapped) : Array();
  if (!image) image = convertSamples(reader, layout);
  if (layout.map.changesNothing()) return image;
  const Size room = image.axes[0].size;
  layout.map.apply(image.samples, room, image.samples, image.type, image.count() / room);
  static_cast<ArrayHeader &>(image) = layout.image;
  image.setDenseStrides();
  return image;
}

// A paged image's values in another space.
class TurnedImage final : public ImageSource {
 public:
  TurnedImage(const Array &image, const ComponentMap &map) : image(image), map(map) {
    __builtin_memcpy(chunkSizes, source.chunkSizes, sizeof chunkSizes);
  }

  void read(Size first, Size count, char *to) override {
    source.read(first, count, to);
    map.apply(to, image.axes[0].size, to, image.type, count);
  }
  void checkUnchanged() override { source.checkUnchanged(); }

 private:
  const Array image;
  ImageSource &source = *PagedImage::of(image).source;
  const ComponentMap map;
};

Space anatomicalSpaceNamed(const char *name) {
  const char *const names[] = {"RAS", "LAS", "LPS"};
  for (int index = 0; index < 3; index++) {
    if (__builtin_strcasecmp(name, names[index]) == 0) return Space(int(Space::RAS) + index);
  }
  fail("the world space must be RAS, LAS or LPS, not \"%s\"", name);
}

Space spaceOf(const ArrayHeader &image) {
  bool matters = !isSlice(image) || isGeometric(image.axes[0], image.geometry);
  return matters && isAnatomical(image.geometry.space) ? image.geometry.space : Space::None;
}

Array inSpace(Array image, Space space) {
  Geometry &geometry = image.geometry;
  Space own = geometry.space;
  if (!isAnatomical(own) || !isAnatomical(space) || own == space) return image;
  double signs[3] = {(own == Space::RAS) == (space == Space::RAS) ? 1.0 : -1.0,
                     (own == Space::LPS) == (space == Space::LPS) ? 1.0 : -1.0, 1};
  double flip[3][3] = {{signs[0], 0, 0}, {0, signs[1], 0}, {0, 0, signs[2]}};
  ComponentMap map(image.axes[0], geometry, flip, false);
  geometry.space = space;
  for (int i = 0; i < 3; i++) {
    geometry.origin[i] *= signs[i];
    for (int axis = 1; axis < image.rank; axis++) image.axes[axis].direction[i] *= signs[i];
    // Values that stay as they are keep a frame, which must lead into the new space.
    for (int column = 0; column < 3 && map.changesNothing(); column++) geometry.frame[i][column] *= signs[i];
  }
  if (map.changesNothing()) return image;
  if (image.memory() == Memory::Paged) {
    Owned<ImageSource> turned(new TurnedImage(image, map));
    return PagedImage::open(image, turned);
  }
  if (!image.isWritable()) image = image.copy();
  map.apply(image.samples, image.axes[0].size, image.samples, image.type, image.count() / image.axes[0].size);
  return image;
}

void indexToWorld(const ArrayHeader &image, double toWorld[3][4]) {
  // Axes that the image lacks keep the identity.
  for (int entry = 0; entry < 12; entry++) toWorld[entry / 4][entry % 4] = entry % 5 == 0;
  for (int a = 0; a < image.rank - 1; a++) {
    const ArrayAxis &axis = image.axes[a + 1];
    const double *step = axis.direction;
    if (!axis.hasDirection) {
      toWorld[a][a] = axis.spacing;
      toWorld[a][3] = isSlice(image) ? 0 : axis.start;
    } else if (isSlice(image)) {
      toWorld[a][a] = __builtin_sqrt(step[0] * step[0] + step[1] * step[1] + step[2] * step[2]);
    } else {
      for (int i = 0; i < 3; i++) toWorld[i][a] = step[i];
      toWorld[a][3] = image.geometry.origin[a];
    }
  }
}

void worldToIndex(const ArrayHeader &image, double toIndex[3][4]) {
  double toWorld[3][4], directions[3][3], inverse[3][3];
  indexToWorld(image, toWorld);
  for (int entry = 0; entry < 9; entry++) directions[entry / 3][entry % 3] = toWorld[entry / 3][entry % 3];
  if (!invert(directions, inverse)) fail("its axes do not span its space");
  for (int a = 0; a < 3; a++) {
    toIndex[a][3] = 0;
    for (int i = 0; i < 3; i++) toIndex[a][3] -= (toIndex[a][i] = inverse[a][i]) * toWorld[i][3];
  }
}

dd_samples samplesOf(const ArrayHeader &image, const void *samples) {
  dd_samples layout = {};
  layout.samples = reinterpret_cast<dd_address>(samples);
  dd_i64 scalars = image.axes[0].size;
  for (int axis = 0; axis < 3; axis++) {
    layout.stride[axis] = scalars;
    scalars *= layout.size[axis] = axis + 1 < image.rank ? dd_i32(image.axes[axis + 1].size) : 1;
  }
  layout.huge = scalars > 0x7fffffff;
  return layout;
}

}  // namespace dd
