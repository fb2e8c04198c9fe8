// Writes arrays. A NRRD goes straight from the strands to its file; Teem encodes the other formats.
#include "io/formats.h"

#include "io/file.h"
#include "core/values.h"

namespace dd {

static int kindOf(Axis axis) {
  switch (axis) {
    case Axis::Vector2: return nrrdKind2Vector;
    case Axis::Vector3: return nrrdKind3Vector;
    case Axis::Vector4: return nrrdKind4Vector;
    case Axis::Matrix2: return nrrdKind2DMatrix;
    case Axis::Matrix3: return nrrdKind3DMatrix;
    default: return nrrdKindList;
  }
}

void Raster::addAxis(Size size, int kind) {
  if (dimension == NRRD_DIM_MAX) fail("an output cannot have more than %d axes", NRRD_DIM_MAX);
  sizes[dimension] = size;
  kinds[dimension++] = kind;
}

void Raster::addComponentAxis(const DataType &valueType) {
  if (valueType.axis != Axis::None) addAxis(valueType.components, kindOf(valueType.axis));
}

Size Raster::scalars() const {
  Size product = 1;
  for (unsigned axis = 0; axis < dimension; axis++) product *= sizes[axis];
  return product;
}

void Raster::describe(Nrrd *nrrd, void *samples, int sampleType) const {
  TeemCall().check(nrrdWrap_nva(nrrd, samples, sampleType, dimension, sizes));
  nrrdAxisInfoSet_nva(nrrd, nrrdAxisInfoKind, kinds);
}

void Raster::copyTo(Nrrd *nrrd) {
  MemorySink samples;
  samples.bytes.reserve(scalars() * nrrdTypeSize[type]);
  send(samples);
  nrrdEmpty(nrrd);
  if (scalars() == 0) return;
  describe(nrrd, samples.bytes.data(), type);
  samples.bytes.release();
}

void Raster::saveRaw(const char *path) {
  Text header;
  header.format("NRRD0003\ntype: %s\ndimension: %u\nsizes:", airEnumStr(nrrdType, type), dimension);
  for (unsigned axis = 0; axis < dimension; axis++) header.format(" %zu", sizes[axis]);
  header.add("\nkinds:");
  for (unsigned axis = 0; axis < dimension; axis++) header.format(" %s", airEnumStr(nrrdKind, kinds[axis]));
  header.format("\nendian: %s\nencoding: raw\n", airEnumStr(airEndian, airMyEndian()));

  OutputFile file(path);
  if (endsWith(path, NRRD_EXT_NHDR)) {
    Text rawPath;
    OutputFile raw(rawPath.add(path, strlen(path) - strlen(NRRD_EXT_NHDR)).add(".raw").string());
    send(raw);
    raw.close();
    file.write(header.format("data file: ./%s\n", baseName(rawPath.string())));
  } else {
    file.write(header.add("\n"));
    send(file);
  }
  file.close();
}

static void encode(const Nrrd *nrrd, const NrrdFormat *format, const char *path) {
  IoState io;
  io->format = format;
  io->encoding = format == nrrdFormatText ? nrrdEncodingAscii : nrrdEncodingRaw;
  OutputFile file(path);
  try {
    TeemCall().check(nrrdWrite(file.stream(), nrrd, io));
  } catch (const Error &error) {
    fail("cannot write \"%s\": %s", path, ferror(file.stream()) ? strerror(errno) : error.message);
  }
  file.close();
}

// Teem's own text goes through floats, which would change large ints and cut doubles short.
static void writeExactText(const Nrrd *nrrd, const char *path) {
  OutputFile file(path);
  Size columns = nrrd->dim == 1 ? 1 : nrrd->axis[0].size;
  Text word;
  for (Size index = 0, count = nrrdElementNumber(nrrd); index < count; index++) {
    word.clear();
    if (nrrd->type == nrrdTypeDouble) word.addReal(nrrdDLookup[nrrd->type](nrrd->data, index), table.realBytes);
    else if (nrrd->type == nrrdTypeLLong) word.addInt(static_cast<const dd_i64 *>(nrrd->data)[index]);
    else word.addInt(nrrdILookup[nrrd->type](nrrd->data, index));
    file.write(word.add((index + 1) % columns == 0 ? "\n" : " "));
  }
  file.close();
}

// Takes reals from 0..1, ints from 0..255, and bools to black and white.
class PixelSink final : public Sink {
 public:
  explicit PixelSink(int type) : type(type) {}

  void write(const void *samples, Size bytes) override {
    Size count = bytes / nrrdTypeSize[type];
    double scale = type == nrrdTypeInt || type == nrrdTypeLLong ? 1 : 255;
    unsigned char *to = pixels.extend(count);
    for (Size index = 0; index < count; index++) {
      double value = scale * nrrdDLookup[type](samples, index);
      to[index] = static_cast<unsigned char>(value > 0 ? lesser(value, 255.0) + 0.5 : 0);
    }
  }

  List<unsigned char> pixels;

 private:
  int type;
};

void Raster::savePicture(const char *path) {
  PixelSink sink(type);
  sink.pixels.reserve(scalars());
  send(sink);
  NrrdView picture;
  TeemCall().check(nrrdWrap_nva(picture, sink.pixels.data(), nrrdTypeUChar, dimension, sizes));
  encode(picture, nrrdFormatPNG, path);
}

void Raster::save(const char *path) {
  if (endsWith(path, NRRD_EXT_PNG)) return savePicture(path);
  const NrrdFormat *const formats[] = {nrrdFormatText, nrrdFormatPNM, nrrdFormatVTK};
  for (const NrrdFormat *format : formats) {
    if (!format->nameLooksLike(path)) continue;
    OwnedNrrd whole;
    copyTo(whole);
    if (!format->fitsInto(whole, nrrdEncodingRaw, false)) continue;
    return format == nrrdFormatText && type != nrrdTypeFloat ? writeExactText(whole, path) : encode(whole, format, path);
  }
  saveRaw(path);
}

}  // namespace dd
