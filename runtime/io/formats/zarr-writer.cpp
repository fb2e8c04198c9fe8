// Writes an OME-Zarr 0.4 image of one level. That is Zarr 2, which the libraries of both versions read, and its
// chunks are compressed with gzip, which needs nothing installed.
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "core/spill-file.h"
#include "io/formats/grid.h"
#include "io/formats/numpy.h"
#include "io/formats/planes.h"
#include "io/formats/zarr-node.h"
#include "io/numbers.h"

namespace dd {

namespace {

// A whole folder is replaced, so it may hold nothing but what this writer makes.
const char *refusesZarr(const ArrayHeader &header, const char *path) {
  FileNames entries;
  if (isFolder(path)) listFolder(path, entries);
  for (const char *entry = entries.first(); entry; entry = entries.after(entry)) {
    const char *name = baseName(entry);
    if (strcmp(name, ".zgroup") == 0 || strcmp(name, ".zattrs") == 0 ||
        (strcmp(name, "0") == 0 && ZarrNode::existsAt(entry)))
      continue;
    fail("cannot write \"%s\": the folder holds \"%s\", which would be lost. Move or remove it first", path, name);
  }
  return gridAxesOf(header) == 2 || gridAxesOf(header) == 3 ? nullptr : "an OME-Zarr image needs a grid of 2 or 3 axes";
}

class ZarrWriter {
 public:
  ZarrWriter(OutgoingArray &array, const char *path, const char *folder)
      : array(array), header(array.header), grid(header), components(componentsOf(header)), path(path), folder(folder) {
    last = grid.axes - 1;
    for (int axis = 0; axis < 3; axis++)
      chunk[axis] = lesser<Size>(grid.sizes[axis], grid.axes == 2 ? 512 : axis == 2 ? 32 : 128);
  }

  void write() {
    writeText(".zgroup", Text().add("{\"zarr_format\": 2}\n"));
    writeAttributes();
    writeArrayMetadata();
    const Size layerValues = grid.points() / grid.sizes[last] * chunk[last];
    if (layerValues * valueBytes > mostHeldBytes(header)) return writeThroughDisk(layerValues);
    forEachSlab(array, layerValues, [&](const char *values, Size count) { writeLayer(values, count); });
  }

 private:
  // A layer of chunks is collected before any is written. Making it thinner to fit would let the budget shape the output.
  void writeThroughDisk(Size layerValues) {
    spilled.reset(new SpillFile(folder));
    Size held = 0;
    forEachSlab(array, grid.sizes[0], [&](const char *row, Size count) {
      spilled->writeAt(held * valueBytes, row, count * valueBytes);
      held = (held + count) % layerValues;
      if (held == 0) writeLayer(nullptr, layerValues);
    });
    if (held > 0) writeLayer(nullptr, held);
    spilled.reset();
  }

  void writeLayer(const char *values, Size count) {
    const Size across = divideUp(grid.sizes[0], chunk[0]), down = last == 2 ? divideUp(grid.sizes[1], chunk[1]) : 1;
    const Size affordable = greater<Size>(mostHeldBytes(header) / (2 * chunk[0] * chunk[1] * chunk[2] * bytesOf(header.type)), 1);
    inParallel(components * across * down, int(lesser<Size>(MostFileThreads, affordable)), [&](Size number, int) {
      Size at[3] = {number % across, number / across % down, 0};
      at[last] = layers;
      writeChunk(number / across / down, at, values, count);
    });
    layers++;
  }

  void writeFile(const char *name, const char *bytes, Size count) const {
    Text text;
    char *file = text.format("%s/%s", folder, name).string();
    for (char *slash = file + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
      *slash = 0;
      mkdir(file, 0777);
    }
    FILE *stream = fopen(file, "wbe");
    bool isWritten = stream && fwrite(bytes, 1, count, stream) == count;
    if (!stream || fclose(stream) != 0 || !isWritten) fail("cannot write \"%s\": %s", path, strerror(errno));
  }
  void writeText(const char *name, Text &text) const { writeFile(name, text.string(), text.size()); }

  // Adds a JSON list, whose first entry is the channel axis's if there is one.
  template <class Add> void addList(Text &text, const char *forChannels, Add add) const {
    text.add("[").add(components > 1 ? forChannels : "");
    for (int axis = last; axis >= 0; axis--) {
      text.add(axis < last || components > 1 ? ", " : "");
      add(axis);
    }
    text.add("]");
  }

  void writeAttributes() const {
    Text text, note;
    bool isAligned = grid.isAligned(true);
    const char *unit = isAnatomical(grid.space) ? ", \"unit\": \"millimeter\"" : "";
    addList(text.add("{\"multiscales\": [{\"version\": \"0.4\",\n  \"axes\": "),
            "{\"name\": \"c\", \"type\": \"channel\"}",
            [&](int axis) { text.format("{\"name\": \"%c\", \"type\": \"space\"%s}", "xyz"[axis], unit); });
    text.add(
        ",\n  \"datasets\": [{\"path\": \"0\", \"coordinateTransformations\": [\n    {\"type\": \"scale\", "
        "\"scale\": ");
    addList(text, "1", [&](int axis) { addNumber(text, isAligned ? grid.steps[axis][axis] : grid.spacing(axis)); });
    addList(text.add("},\n    {\"type\": \"translation\", \"translation\": "), "0",
            [&](int axis) { addNumber(text, grid.origin[axis] + 0.0); });
    text.add("}]}]}]");
    addPlacementNote(note, header, path, true);
    if (note.size() > 0) text.format(",\n \"%s\": \"%s\"", ZarrNoteKey, note.string());
    writeText(".zattrs", text.add("}\n"));
  }

  void writeArrayMetadata() const {
    Text text;
    addList(text.add("{\"zarr_format\": 2, \"shape\": "), Text().format("%lu", components).string(),
            [&](int axis) { text.format("%lu", grid.sizes[axis]); });
    addList(text.add(", \"chunks\": "), "1", [&](int axis) { text.format("%lu", chunk[axis]); });
    addDtype(text.add(", \"dtype\": \""), header.type)
        .format("\", \"fill_value\": %s,\n", header.type == SampleType::Bool ? "false" : "0");
    text.add(
        " \"compressor\": {\"id\": \"gzip\", \"level\": 1}, \"filters\": null, \"order\": \"C\", "
        "\"dimension_separator\": \"/\"}\n");
    writeText("0/.zarray", text);
  }

  // `at` counts chunks, and `values` are the `count` of its layer, unless those are spilled.
  void writeChunk(Size component, const Size *at, const char *values, Size count) const {
    Size bytes = bytesOf(header.type), x = at[0] * chunk[0], firstY = last == 2 ? at[1] * chunk[1] : 0;
    const Size width = lesser(chunk[0], grid.sizes[0] - x);
    List<char> samples(chunk[0] * chunk[1] * chunk[2] * bytes), fetched(spilled ? width * valueBytes : 0);
    samples.fillBytes(0);
    for (Size row = 0; row < chunk[1] * chunk[2]; row++) {
      Size y = firstY + row % chunk[1], first = (row / chunk[1] * grid.sizes[1] + y) * grid.sizes[0] + x;
      if (y >= grid.sizes[1] || first >= count) continue;
      if (spilled) spilled->readAt(first * valueBytes, fetched.data(), fetched.size());
      copyComponent(header, spilled ? fetched.data() : values + first * valueBytes, component, width, &samples[row * chunk[0] * bytes]);
    }
    MemorySink compressed;
    GzipSink sink(compressed);
    sink.write(samples.data(), samples.size());
    sink.finish();
    Text name;
    name.add("0");
    if (components > 1) name.format("/%lu", component);
    for (int axis = last; axis >= 0; axis--) name.format("/%lu", at[axis]);
    writeFile(name.string(), compressed.bytes.data(), compressed.bytes.size());
  }

  OutgoingArray &array;
  const ArrayHeader &header;
  Grid grid;
  Size components, valueBytes = components * bytesOf(header.type), chunk[3];
  int last;  // the slowest axis
  const char *path, *folder;
  Size layers = 0;  // written so far
  Owned<SpillFile> spilled;
};

void writeZarr(OutgoingArray &array, const char *path, OutputFiles &files) {
  ZarrWriter(array, path, files.addFolder(path)).write();
}

}  // namespace

const OutputFormat zarrFormat = {refusesZarr, writeZarr, false, nullptr, true};

}  // namespace dd
