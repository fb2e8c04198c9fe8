// Chooses the reader for a file, and describes each array that it gives.
#include <string.h>

#include "core/error.h"
#include "io/numbers.h"
#include "io/shapes.h"
#include "unpack/unpack.h"

namespace dd {

// The position of the first sample, then the step along each axis of the grid.
static void addPlaces(Text &text, const ArrayHeader &header) {
  const int axes = lesser(gridAxesOf(header), 3);
  double places[4][3] = {{}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  for (int index = 0; index < axes; index++) {
    const ArrayAxis &axis = header.axes[header.rank - axes + index];
    places[0][index] = axis.start;
    places[index + 1][index] = axis.spacing;
    if (axis.hasDirection) memcpy(places[index + 1], axis.direction, sizeof axis.direction);
  }
  if (header.geometry.hasOrigin) memcpy(places[0], header.geometry.origin, sizeof places[0]);
  for (int entry = 0; entry < 3 * (axes + 1); entry++) {
    if (!__builtin_isfinite(places[entry / 3][entry % 3])) fail("its geometry is not finite");
    addNumber(text.add(entry == 0 ? "[" : entry % 3 ? "," : "],["), places[entry / 3][entry % 3]);
  }
  text.add("]");
}

void sendPart(const char *name, const Array &array, bool isMixed) {
  // For each SampleType.
  const char *const types[] = {"i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64", "u8"};
  const char *space = anatomicalName(array.geometry.space);
  Text text;
  text.add("{\"name\":\"");
  for (const char *at = name; *at; at++) text.format(*at == '"' || *at == '\\' || (*at & 0xe0) == 0 ? "\\u%04x" : "%c", *at);
  text.format("\",\"type\":\"%s\",\"components\":%lu,", types[int(array.type)], componentsOf(array));
  text.format("\"isMixed\":%s,\"space\":\"%s\",\"sizes\":[", isMixed ? "true" : "false", space ? space : "");
  for (int axis = 0; axis < array.rank; axis++) text.format(axis ? ",%lu" : "%lu", array.axes[axis].size);
  addPlaces(text.add("],\"places\":["), array);
  fputs(text.add("]}\n").string(), stdout);
  if (array.bytes() > 0) fwrite(array.samples, 1, array.bytes(), stdout);
}

Array listOf(const void *samples, SampleType type, Size components, Size count, Space space) {
  ArrayHeader header;
  header.type = type;
  header.geometry.space = space;
  if (components != 1) header.addAxis(components, AxisKind::List);
  header.addAxis(count, AxisKind::List);
  return Array::wrap(header, samples, nullptr, Memory::Borrowed);
}

Array readWhole(Reader &reader, SampleType type) {
  const ArrayHeader &stored = reader.header;
  bool isPlaced = false;
  for (int axis = 0; axis < stored.rank; axis++) isPlaced |= stored.axes[axis].hasDirection;
  ArrayHeader header = stored;
  header.type = type;
  header.rank = 0;
  int places[MostAxes];
  for (int spatial = 0; spatial < 2; spatial++) {
    for (int axis = 0; axis < stored.rank; axis++) {
      ArrayAxis moved = stored.axes[axis];
      if (isPlaced && !moved.hasDirection) moved.kind = AxisKind::List;
      if ((moved.kind < AxisKind::List) != spatial) continue;
      places[axis] = header.rank;
      header.addAxis(0) = moved;
    }
  }
  reader.checkLength();
  const Array array = Array::allocate(header);
  dd_i64 strides[MostAxes];
  for (int axis = 0; axis < stored.rank; axis++) strides[axis] = array.strides[places[axis]];
  if (array.count() > 0) reader.readInto(array.samples, type, strides);
  return array;
}

static bool isVtp(InputFile &file) {
  if (!file.startsWith("<") || !file.isSeekable()) return false;
  char start[512] = {};
  file.readAt(0, start, lesser<Size>(file.size(), sizeof start - 1));
  return strstr(start, "type=\"PolyData\"");
}

static void unpack(const char *path) {
  InputFile file(path);
  if (file.startsWith("mrtrix tracks")) return unpackTck(file);
  if (file.startsWith("TRACK")) return unpackTrk(file);
  if (file.startsWith("ply\n") || file.startsWith("ply\r")) return unpackPly(file);
  if (isVtp(file)) return unpackVtp(file);
  Choices choices("");
  const bool isText = isTable(file);
  Owned<Reader> reader(openReader(file, {SampleType::Float64, 0, nullptr, &choices}));
  Array array = readWhole(*reader, reader->header.type);
  file.finish();
  if (isText) array.axes[0].kind = array.axes[1].kind = AxisKind::List;
  sendPart("", array, isText);
}

}  // namespace dd

int main(int argc, char **argv) {
  try {
    if (argc != 2) dd::fail("usage: unpack FILE");
    dd::unpack(argv[1]);
    return fflush(stdout) != 0 || ferror(stdout);
  } catch (const dd::Error &error) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
}
