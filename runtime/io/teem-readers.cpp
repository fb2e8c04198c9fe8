// Reads NRRD, PNG and PNM files through Teem, and mends or refuses what Teem would misread.
#include <errno.h>

#include "io/numbers.h"
#include "io/packed-reader.h"
#include "io/stream-reader.h"
#include "io/teem-arrays.h"
#include "io/teem.h"

namespace dd {

// Teem quotes a bad field in a buffer of 1024 bytes, which a longer line would overrun.
constexpr Size LongestField = 800;

static bool startsWith(const char *line, const char *end, const char *start) {
  return Size(end - line) >= strlen(start) && strncasecmp(line, start, strlen(start)) == 0;
}

// Teem ignores what follows a number, and would read the size 1e3 or the spacing 1,5 as 1.
static void checkNumbers(const char *line, const char *end, int number) {
  enum Form { Counts, Reals, Vectors };
  static const struct {
    const char *name;
    Form form;
  } fields[] = {{"sizes: ", Counts},         {"dimension: ", Counts},         {"space dimension: ", Counts},
                {"byte skip: ", Counts},     {"line skip: ", Counts},         {"spacings: ", Reals},
                {"axis mins: ", Reals},      {"axis maxs: ", Reals},          {"space origin: ", Vectors},
                {"space directions: ", Vectors}, {"measurement frame: ", Vectors}};
  for (const auto &field : fields) {
    if (!startsWith(line, end, field.name)) continue;
    Text values;
    char *rest = values.add(line, end - line).string() + strlen(field.name);
    while (const char *word = strsep(&rest, field.form == Vectors ? " \t\r\n(,)" : " \t\r\n")) {
      double value;
      if (!*word || (field.form == Vectors && strcmp(word, "none") == 0)) continue;
      bool isValid = field.form == Counts ? word[strspn(word, "+-0123456789")] == 0
                                          : parseNumber(word, SampleType::Float64, &value) != Parsed::NotNumber;
      if (isValid) continue;
      fail("line %d of its header has \"%.40s\", which is not %s", number, word,
           field.form == Counts ? "a count in digits" : "a number");
    }
  }
}

// Gives whether a blank line ends the header, so that samples may follow.
static bool readNrrdHeader(InputFile &file, List<char> &text) {
  for (int number = 1;; number++) {
    Size begin = text.size();
    bool isWhole = file.readLine(text);
    const char *line = text.data() + begin, *end = text.end();
    Size length = end - line;
    const char *colon = static_cast<const char *>(memchr(line, ':', length));
    bool isFreeText =
        startsWith(line, end, "#") || startsWith(line, end, "content: ") || (colon && startsWith(colon, end, ":="));
    if (length > LongestField && !isFreeText) fail("line %d of its header is too long", number);
    checkNumbers(line, end, number);
    if (!isWhole) return false;
    if (length == 1 || (length == 2 && line[0] == '\r')) return true;
  }
}

// A PNM header ends with the line of its third number after the magic one.
static void checkPnmHeader(const char *text, const char *end) {
  int numbers = 0;
  for (const char *line = text; text < end && numbers < 4; line = ++text) {
    for (; text < end && *text != '\n'; text++) {
      auto isDigit = [](char character) { return character >= '0' && character <= '9'; };
      numbers += *line != '#' && isDigit(*text) && (text == line || !isDigit(text[-1]));
    }
    bool isFreeText = *line == '#' && !startsWith(line, text, "# NRRD>");
    if (Size(text - line) > LongestField && !isFreeText) fail("a line of its header is too long");
  }
}

// For the raw samples of a NRRD that lie in one regular file.
class RawNrrdReader final : public PackedReader {
 public:
  // `dataPath` is null if they follow the header, where the file now stands.
  RawNrrdReader(InputFile &file, const char *dataPath, Size offset, const ArrayHeader &given, bool isBigEndian) {
    header = given;
    for (int axis = 0; axis < header.rank; axis++) storage.addAxis({header.axes[axis].size, 1, axis});
    storage.type = header.type;
    storage.isBigEndian = isBigEndian;
    if (dataPath) data.reset(new InputFile(path.add(dataPath).string(), true));
    setSource(data ? *data : file, data ? offset : 0);
  }

 private:
  Text path;
  Owned<InputFile> data;
};

// Other raw samples, and text, are streamed. Teem decodes the others whole, and their memory is given back as they are read.
class TeemReader final : public StreamReader {
 public:
  explicit TeemReader(InputFile &file) : file(file) {}

  void openNrrd() {
    bool isEnded = readNrrdHeader(file, text);
    if (isEnded) file.unread(text.data(), text.size());
    // Teem drops a last line that has no end.
    else if (text.end()[-1] != '\n') text.push('\n');
    FILE *source = isEnded ? file.stream() : reopenText();
    parse(source, true);
    stream = io->dataFile;
    if (stream != source) dataFile.reset(stream);
    isText = io->encoding == nrrdEncodingAscii;
    isBigEndian = io->endian == airEndianUnknown ? MachineIsBigEndian : io->endian == airEndianBig;
    nameDataFiles();
  }

  void openPicture() {
    while (file.readSome(text, 65536) > 0) continue;
    if (text[0] == 'P') checkPnmHeader(text.begin(), text.end());
    parse(reopenText(), false);
    if (header.rank == 3 && header.axes[0].kind == AxisKind::Unknown) header.axes[0].kind = AxisKind::Color;
  }

  // Null unless the samples are raw, and all there in one regular file.
  Reader *reopenAsRaw() {
    const char *dataPath = dataFiles ? file.dataFiles.first() : nullptr;
    struct stat facts;
    if (!stream || io->encoding != nrrdEncodingRaw || dataFiles > 1 || (dataPath && isStandardStream(dataPath))) return nullptr;
    if (fstat(fileno(stream), &facts) != 0 || !S_ISREG(facts.st_mode) || ftell(stream) + header.bytes() > Size(facts.st_size)) return nullptr;
    return new RawNrrdReader(file, dataPath, ftell(stream), header, isBigEndian);
  }

  void checkLength() override {
    if (stream && io->encoding == nrrdEncodingRaw) StreamReader::checkLength();
  }

 private:
  FILE *reopenText() {
    copy.reset(fmemopen(text.data(), text.size(), "rb"));
    if (!copy.stream) fail("%s", strerror(errno));
    return copy.stream;
  }

  void parse(FILE *source, bool leaveSamples) {
    nrrdIoStateInit(io);
    Text folder;
    io->path = strdup(addBeside(folder, file.path, ".").string());
    io->skipData = io->keepNrrdDataFileOpen = leaveSamples;
    TeemCall().check(nrrdRead(nrrd, source, io));
    header = headerOfNrrd(nrrd);
  }

  void nameDataFiles() {
    auto add = [&](const char *name) {
      Text path;
      file.dataFiles.add(isStandardStream(name) ? name : addBeside(path, file.path, name).string());
      dataFiles++;
    };
    for (unsigned index = 0; index < io->dataFNArr->len; index++) add(io->dataFN[index]);
    for (long number = io->dataFNMin; io->dataFNFormat; number += io->dataFNStep) {
      if (io->dataFNStep > 0 ? number > io->dataFNMax : number < io->dataFNMax) break;
      add(Text().format(io->dataFNFormat, int(number)).string());
    }
  }

  void read(char *to, Size count) override {
    if (dataFiles > 1 && isText) return readTextFiles(to, count);
    if (stream && (isText || io->encoding == nrrdEncodingRaw)) return StreamReader::read(to, count);
    if (!nrrd->data) decode();
    constexpr Size Piece = 1 << 20;
    char *samples = static_cast<char *>(nrrd->data);
    Size begin = done * bytesOf(header.type), end = (done += count) * bytesOf(header.type);
    for (Size next; begin < end; to += next - begin, begin = next) {
      next = lesser(end, (begin / Piece + 1) * Piece);
      memcpy(to, samples + begin, next - begin);
      if (next % Piece == 0) discardPages(samples + next - Piece, Piece);
    }
  }

  void decode() {
    if (!stream) return parse(reopenText(), false);
    // The hex decoder adds to what it finds.
    nrrd->data = calloc(header.count(), bytesOf(header.type));
    if (!nrrd->data) fail("out of memory: could not get %lu bytes", header.bytes());
    TeemCall().check(io->encoding->read(stream, nrrd->data, header.count(), nrrd, io));
    if (io->encoding->endianMatters && isBigEndian != MachineIsBigEndian) nrrdSwapEndian(nrrd);
  }

  // Teem's own reader of text cuts numbers short, and overruns its buffer on a long word.
  void readTextFiles(char *to, Size count) {
    Size perFile = header.count() / dataFiles;
    for (Size piece; count > 0; count -= piece, to += piece * bytesOf(header.type)) {
      if (done % perFile == 0) {
        textFile = textFile ? file.dataFiles.after(textFile) : file.dataFiles.first();
        dataFile.reset(stream = fopen(textFile, "rbe"));
        if (!stream) fail("%s: %s", textFile, strerror(errno));
        // A SKIPLIST gives each file a skip of its own.
        if (io->dataFSkip) io->byteSkip = io->dataFSkip[done / perFile];
        TeemCall().check(nrrdLineSkip(stream, io) || nrrdByteSkip(stream, nrrd, io));
      }
      StreamReader::read(to, piece = lesser(count, perFile - done % perFile));
    }
  }

  InputFile &file;
  List<char> text;  // a NRRD's header, or the whole of a picture's file
  OpenFile copy, dataFile;
  IoState io;
  OwnedNrrd nrrd;
  Size dataFiles = 0;
  const char *textFile = nullptr;
};

Reader *openNrrd(InputFile &file, Wanted) {
  Owned<TeemReader> reader(new TeemReader(file));
  reader->openNrrd();
  Reader *raw = reader->reopenAsRaw();
  return raw ? raw : reader.release();
}

Reader *openPicture(InputFile &file, Wanted) {
  Owned<TeemReader> reader(new TeemReader(file));
  reader->openPicture();
  return reader.release();
}

}  // namespace dd
