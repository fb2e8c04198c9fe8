// Gives each output its axes and its samples.
#include "io/outputs.h"

#include <string.h>

#include "io/file.h"
#include "io/formats.h"
#include "core/values.h"

namespace dd {

// An output variable in a set of strands.
struct Selection {
  World &world;
  const NamedState &output;
  int set;

  void addStrandAxes(Raster &raster) const {
    if (!table.grid) return raster.addAxis(world.counts().of(set), nrrdKindList);
    for (int axis = table.axes - 1; axis >= 0; axis--) raster.addAxis(world.gridSizes()[axis], nrrdKindSpace);
  }
};

class Values final : public Raster {
 public:
  explicit Values(const Selection &from) : Raster(nrrdTypeOf(from.output.type.scalar)), from(from) {
    addComponentAxis(from.output.type);
    from.addStrandAxes(*this);
  }
  void send(Sink &sink) override { from.world.informedStrands().readColumn(from.output.column, from.set, sink); }

 private:
  const Selection &from;
};

// Each strand's offset and length in a dynamic output.
class Lengths final : public Raster, Sink {
 public:
  explicit Lengths(const Selection &from) : Raster(nrrdTypeInt), from(from) {
    addAxis(2, nrrdKind2Vector);
    from.addStrandAxes(*this);
  }
  void send(Sink &sink) override {
    next = &sink;
    elements = 0;
    from.world.informedStrands().readColumn(from.output.column, from.set, *this);
  }

  Size elements = 0;  // of all strands, once sent

 private:
  void write(const void *bytes, Size count) override {
    const dd_seq *sequences = static_cast<const dd_seq *>(bytes);
    dd_i32 pairs[1024][2];
    for (Size left = count / sizeof(dd_seq); left > 0;) {
      Size piece = lesser<Size>(left, 1024);
      for (Size index = 0; index < piece; index++, sequences++) {
        pairs[index][0] = dd_i32(elements);
        elements += pairs[index][1] = sequences->length;
      }
      if (elements > MaxSequenceLength) {
        fail("the output \"%s\" has more elements than its 32-bit offsets can count", from.output.name);
      }
      next->write(pairs, piece * sizeof pairs[0]);
      left -= piece;
    }
  }

  const Selection &from;
  Sink *next = nullptr;
};

template <class Send> class Elements final : public Raster {
 public:
  Elements(const DataType &type, Size count, Send sender) : Raster(nrrdTypeOf(type.scalar)), sender(sender) {
    addComponentAxis(type);
    addAxis(count, nrrdKindList);
  }
  void send(Sink &sink) override { sender(sink); }

 private:
  Send sender;
};

static auto elementsOf(const Selection &from, const Lengths &lengths) {
  return Elements(from.output.type, lengths.elements,
                  [&](Sink &sink) { from.world.strands().readElements(from.output.column, from.set, sink); });
}

void checkDestination(const NamedState &output, const char *path) {
  const DataType &type = output.type;
  bool isPicture = table.grid && table.axes == 2 && !type.dynamic && type.components >= 1 && type.components <= 4;
  if (endsWith(path, NRRD_EXT_PNG) && !isPicture) {
    fail("cannot write \"%s\": a PNG needs a 2-D grid with 1 to 4 components, and the output \"%s\" is a %s of %s",
         path, output.name, table.grid ? Text().format("%d-D grid", table.axes).string() : "collection", type.text);
  }
  OutputFile::checkFolder(path);
}

static void saveUnlessEmpty(Raster &raster, const char *path, const char *part, const char *suffix) {
  Text name;
  name.add(path).add(part).add(suffix);
  if (raster.scalars() > 0) raster.save(name.string());
  else fprintf(stderr, "Warning: \"%s\" would be empty, so it is not written\n", name.string());
}

void writeOutput(World &world, const NamedState &output, int set, const char *path, const char *suffix) {
  // As a prefix it would make files in /dev.
  if (suffix[0] != 0 && strcmp(path, "/dev/null") == 0) return;
  Logged logged(world.services.log, "write output");
  Selection from = {world, output, set};
  if (!output.type.dynamic) {
    Values values(from);
    return saveUnlessEmpty(values, path, "", suffix);
  }
  Lengths lengths(from);
  saveUnlessEmpty(lengths, path, "-len", suffix);
  auto elements = elementsOf(from, lengths);
  saveUnlessEmpty(elements, path, "-data", suffix);
}

void copyOutput(World &world, const NamedState &output, int set, void *lengthsNrrd, void *data) {
  Logged logged(world.services.log, "copy output");
  if (!data || (output.type.dynamic && !lengthsNrrd)) fail("the array for \"%s\" is NULL", output.name);
  if (world.counts().of(set) == 0) {
    fail("no %s strands, so no output \"%s\"", set == DD_SET_STABLE ? "stable" : "living", output.name);
  }
  Selection from = {world, output, set};
  if (!output.type.dynamic) return Values(from).copyTo(static_cast<Nrrd *>(data));
  Lengths lengths(from);
  lengths.copyTo(static_cast<Nrrd *>(lengthsNrrd));
  elementsOf(from, lengths).copyTo(static_cast<Nrrd *>(data));
}

void copySequence(const DataType &type, const List<char> &elements, void *nrrd) {
  Elements(type, elements.size() / greater(bytesOf(type), 1), [&](Sink &sink) {
    sink.write(elements.data(), elements.size());
  }).copyTo(static_cast<Nrrd *>(nrrd));
}

}  // namespace dd
