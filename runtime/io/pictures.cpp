// Writes a 2-D grid as a picture of 8 bits a component: PNG, PGM or PPM.
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "io/teem-arrays.h"

namespace dd {

// Takes reals from 0..1, ints from 0..255, and bools to black and white.
class PixelSink final : public Sink {
 public:
  explicit PixelSink(OutgoingArray &array) : type(array.header.type) {
    pixels.reserve(array.header.count());
    array.send(*this);
  }

  void write(const void *samples, Size bytes) override {
    constexpr Size Piece = 1024;
    double values[Piece], scale = isReal(type) || type == SampleType::Bool ? 255 : 1;
    for (Size done = 0, total = bytes / bytesOf(type); done < total; done += Piece) {
      Size count = lesser(Piece, total - done);
      convertSamples(static_cast<const char *>(samples) + done * bytesOf(type), type, reinterpret_cast<char *>(values),
                     SampleType::Float64, count);
      unsigned char *to = pixels.extend(count);
      for (Size index = 0; index < count; index++) {
        double value = scale * values[index];
        to[index] = static_cast<unsigned char>(value > 0 ? lesser(value, 255.0) + 0.5 : 0);
      }
    }
  }

  List<unsigned char> pixels;

 private:
  SampleType type;
};

static const char *refusesPng(const ArrayHeader &header, const char *) {
  bool fits = gridAxesOf(header) == 2 && componentsOf(header) >= 1 && componentsOf(header) <= 4;
  return fits ? nullptr : "a PNG needs a 2-D grid with 1 to 4 components";
}

static void writePng(OutgoingArray &array, const char *path, OutputFiles &files) {
  PixelSink picture(array);
  FILE *stream = files.add(path).stream();
  try {
    encodePng(array.header, picture.pixels.data(), stream);
  } catch (const Error &error) {
    fail("cannot write \"%s\": %s", path, ferror(stream) ? strerror(errno) : error.message);
  }
}

static const char *refusesPnm(const ArrayHeader &header, const char *path) {
  Size components = gridAxesOf(header) == 2 ? componentsOf(header) : 0;
  if (hasEnding(path, ".pgm")) return components == 1 ? nullptr : "a PGM needs a 2-D grid with 1 component";
  if (hasEnding(path, ".ppm")) return components == 3 ? nullptr : "a PPM needs a 2-D grid with 3 components";
  return components == 1 || components == 3 ? nullptr : "a PNM needs a 2-D grid with 1 or 3 components";
}

static void writePnm(OutgoingArray &array, const char *path, OutputFiles &files) {
  PixelSink picture(array);
  const ArrayAxis *grid = array.header.axes + array.header.rank - 2;
  OutputFile &file = files.add(path);
  file.write(Text().format("P%d\n%lu %lu\n255\n", componentsOf(array.header) == 1 ? 5 : 6, grid[0].size, grid[1].size));
  file.write(picture.pixels.data(), picture.pixels.size());
}

const OutputFormat pngFormat = {refusesPng, writePng, false, nullptr};
const OutputFormat pnmFormat = {refusesPnm, writePnm, false, nullptr};

}  // namespace dd
