// Reads MetaImage files: .mha with the samples after the header, and .mhd with them in one other file or in several.
#include <string.h>

#include "core/error.h"
#include "io/formats/grid.h"
#include "io/packed-reader.h"
#include "io/stream-reader.h"

namespace dd {

bool isMetaImage(const InputFile &file) {
  return file.startsWith("ObjectType =") || file.startsWith("NDims =") || hasEnding(file.path, ".mha") ||
         hasEnding(file.path, ".mhd");
}

namespace {

const char *const Blanks = " \t\r\n";

// Gives false at the end of the file.
bool readTrimmedLine(InputFile &file, Text &text) {
  List<char> line;
  bool isWhole = file.readLine(line);
  while (line.size() > 0 && strchr(Blanks, line.end()[-1])) line.resize(line.size() - 1);
  line.push(0);
  text.clear();
  text.add(line.data() + strspn(line.data(), Blanks));
  return isWhole || text.size() > 0;
}

// The lines `Name = value`, up to ElementDataFile.
class Fields {
 public:
  explicit Fields(InputFile &file) {
    for (Text line; readTrimmedLine(file, line);) {
      Size length = strcspn(line.string(), " \t=:");
      const char *value = line.string() + length;
      Text name;
      words.add(name.add(line.string(), length).string());
      words.add(value + strspn(value, " \t=:"));
      if (strcmp(name.string(), "ElementDataFile") == 0) return;
    }
    fail("its header has no ElementDataFile");
  }

  // Takes the names that a field may have. Gives null if it is absent.
  const char *find(const char *name, const char *second = "?", const char *third = "?") const {
    for (const char *key = words.first(); key; key = words.after(words.after(key))) {
      if (!strcmp(key, name) || !strcmp(key, second) || !strcmp(key, third)) return words.after(key);
    }
    return nullptr;
  }
  const char *require(const char *name) const {
    if (!find(name)) fail("its header has no %s", name);
    return find(name);
  }
  double number(const char *name, double fallback) const {
    if (find(name)) readExactly(find(name), &fallback, 1, name);
    return fallback;
  }
  static bool isTrue(const char *value) { return value && *value && strchr("Tt1", *value); }

 private:
  FileNames words;
};

SampleType typeOf(const Fields &fields) {
  // For each SampleType; then two more names for the 32-bit integers.
  const char *const names[] = {"MET_CHAR",      "MET_UCHAR",      "MET_SHORT", "MET_USHORT", "MET_INT",  "MET_UINT",
                               "MET_LONG_LONG", "MET_ULONG_LONG", "MET_FLOAT", "MET_DOUBLE", "MET_LONG", "MET_ULONG"};
  const char *given = fields.require("ElementType");
  Text name;
  name.add(given, strlen(given) - (hasEnding(given, "_ARRAY") ? strlen("_ARRAY") : 0));
  for (int index = 0; index < 12; index++) {
    if (strcmp(name.string(), names[index]) == 0) return SampleType(index < 10 ? index : index - 6);
  }
  fail("its ElementType, \"%.40s\", is not supported", given);
}

ArrayHeader headerOf(const Fields &fields) {
  constexpr int MostDimensions = 10;
  ArrayHeader header;
  header.type = typeOf(fields);
  double given = fields.number("NDims", 0), sizes[MostDimensions], spacings[MostDimensions],
         origin[MostDimensions] = {}, turn[MostDimensions * MostDimensions];
  if (given < 1 || given > MostDimensions) fail("its NDims must be 1 to %d", MostDimensions);
  int rank = int(given);
  readExactly(fields.require("DimSize"), sizes, rank, "DimSize");
  for (int entry = 0; entry < rank * rank; entry++) turn[entry] = entry % (rank + 1) == 0, spacings[entry % rank] = 1;
  if (const char *text = fields.find("ElementSize")) readExactly(text, spacings, rank, "ElementSize");
  if (const char *text = fields.find("ElementSpacing")) readExactly(text, spacings, rank, "ElementSpacing");
  if (const char *text = fields.find("Offset", "Position", "Origin")) readExactly(text, origin, rank, "Offset");
  if (const char *text = fields.find("TransformMatrix", "Rotation", "Orientation"))
    readExactly(text, turn, rank * rank, "TransformMatrix");

  Size channels = asCount(fields.number("ElementNumberOfChannels", 1), "ElementNumberOfChannels");
  if (channels != 1) header.addAxis(channels, AxisKind::List);
  for (int axis = 0; axis < rank; axis++)
    header.addAxis(asCount(sizes[axis], "DimSize"), axis < 3 ? AxisKind::Space : AxisKind::List);
  Grid grid;
  grid.dimension = lesser(rank, 3);
  grid.space = rank >= 3 ? Space::LPS : Space::None;
  for (int axis = 0; axis < grid.dimension; axis++) {
    grid.origin[axis] = origin[axis];
    for (int i = 0; i < grid.dimension; i++) grid.steps[axis][i] = turn[axis * rank + i] * spacings[axis];
  }
  grid.place(header);
  return header;
}

// `PATTERN FIRST LAST STEP`, where the pattern has one %d. Gives false for any other value.
bool listSeries(InputFile &file, const char *value) {
  constexpr long Most = 1000000;
  const char *percent = strchr(value, '%');
  const char *type = percent ? percent + 1 + strspn(percent + 1, "0123456789") : nullptr;
  if (!percent || *type != 'd' || type - percent > 4 || strchr(type, '%')) return false;
  Text pattern;
  pattern.add(value, type + strcspn(type, Blanks) - value);
  int first, last, step;
  if (sscanf(value + pattern.size(), "%9d %9d %9d", &first, &last, &step) != 3 || step < 1 ||
      (last - first) / step > Most) {
    fail("its ElementDataFile must have the first number, the last and the step after the pattern");
  }
  for (int number = first; number <= last; number += step) {
    Text path;
    file.dataFiles.add(addBeside(path, file.path, Text().format(pattern.string(), number).string()).string());
  }
  return true;
}

// Gives whether the samples are in several files. src/nrrd/names.ts has the same rules.
bool listFiles(InputFile &file, const char *value) {
  if (strncmp(value, "LIST", 4) != 0 || !strchr(Blanks, value[4])) return listSeries(file, value);
  for (Text line; readTrimmedLine(file, line);) {
    Text path;
    if (line.size() > 0) file.dataFiles.add(addBeside(path, file.path, line.string()).string());
  }
  return true;
}

bool isLocal(const char *value) { return strcasecmp(value, "LOCAL") == 0; }

class MetaImageReader final : public PackedReader {
 public:
  MetaImageReader(InputFile &file, const Fields &fields) : file(file) {
    header = headerOf(fields);
    for (int axis = 0; axis < header.rank; axis++) storage.addAxis({header.axes[axis].size, 1, axis});
    storage.type = header.type;
    storage.isBigEndian = Fields::isTrue(fields.find("BinaryDataByteOrderMSB", "ElementByteOrderMSB"));
    isCompressed = Fields::isTrue(fields.find("CompressedData"));
    headerSize = fields.number("HeaderSize", 0);
    const char *name = fields.require("ElementDataFile");
    Size files = 0;
    if (isLocal(name) || !listFiles(file, name)) {
      Text path;
      InputFile &data = isLocal(name) ? file : openDataFile(file, addBeside(path, file.path, name).string());
      seekSamples(data, storedBytes());
      setSource(data, 0);
      return;
    }
    for (const char *path = file.dataFiles.first(); path; path = file.dataFiles.after(path)) files++;
    partBytes = storedBytes();
    Size parts = 1;
    for (int axis = header.rank - 1; axis > 0 && parts < files; axis--) parts *= header.axes[axis].size;
    if (parts != files) fail("it names %lu data files, which does not fit its DimSize", files);
    partBytes /= parts;
    threads = 1;
  }

 private:
  // A HeaderSize of -1 says that the samples end the file.
  void seekSamples(InputFile &data, Size bytes) const {
    if (headerSize != 0 && !(headerSize == -1 && isCompressed)) {
      if (headerSize == -1 && data.size() < bytes)
        fail("it is truncated: \"%s\" has %lu of %lu bytes", data.path, data.size(), bytes);
      Size offset = headerSize == -1 ? data.size() - bytes : asCount(headerSize, "HeaderSize");
      if (!data.isSeekable() || fseek(data.stream(), long(offset), SEEK_SET) != 0)
        fail("its HeaderSize needs a plain file");
    }
    if (isCompressed) data.decompress();
  }

  void readBytes(Size offset, char *to, Size count, int thread) override {
    if (partBytes == 0) return PackedReader::readBytes(offset, to, count, thread);
    for (Size piece; count > 0; count -= piece, to += piece, offset += piece) {
      if (offset % partBytes == 0) partPath = partPath ? file.dataFiles.after(partPath) : file.dataFiles.first();
      try {
        if (offset % partBytes == 0) part.reset(new InputFile(partPath, true)), seekSamples(*part, partBytes);
        part->readNext(to, piece = lesser(count, partBytes - offset % partBytes));
        if ((offset + piece) % partBytes == 0) part->finish();
      } catch (const Error &error) {
        fail("its data file \"%s\": %s", partPath, error.message);
      }
    }
  }

  InputFile &file;
  bool isCompressed;
  double headerSize;
  // Where there are several data files: the bytes in each, and the one being read.
  Size partBytes = 0;
  const char *partPath = nullptr;
  Owned<InputFile> part;
};

class MetaTextReader final : public StreamReader {
 public:
  MetaTextReader(InputFile &file, const Fields &fields) {
    header = headerOf(fields);
    isText = true;
    const char *name = fields.require("ElementDataFile");
    if (!isLocal(name)) {
      file.dataFiles.add(addBeside(path, file.path, name).string());
      data.reset(new InputFile(path.string()));
    }
    InputFile &source = data ? *data : file;
    if (header.count() > source.mostBytes())
      fail("it is truncated: it is too short for its %lu values", header.count());
    stream = source.stream();
  }

 private:
  Text path;
  Owned<InputFile> data;
};

}  // namespace

Reader *openMetaImage(InputFile &file, Wanted) {
  Fields fields(file);
  const char *isBinary = fields.find("BinaryData");
  if (isBinary && !Fields::isTrue(isBinary)) return new MetaTextReader(file, fields);
  return new MetaImageReader(file, fields);
}

}  // namespace dd
