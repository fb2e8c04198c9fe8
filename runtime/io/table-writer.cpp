// Writes an array as text: a line for each row, with digits enough to read back the same values.
#include "io/formats.h"
#include "io/numbers.h"

namespace dd {

class TableSink final : public Sink {
 public:
  TableSink(OutputFile &file, const ArrayHeader &header)
      : file(file), type(header.type), columns(header.rank == 1 ? 1 : header.axes[0].size) {}

  void write(const void *samples, Size bytes) override {
    for (Size at = 0; at < bytes; at += bytesOf(type)) {
      word.clear();
      addNumber(word, static_cast<const char *>(samples) + at, type);
      file.write(word.add(++written % columns == 0 ? "\n" : " "));
    }
  }

 private:
  OutputFile &file;
  SampleType type;
  Size columns, written = 0;
  Text word;
};

static const char *refusesTable(const ArrayHeader &header, const char *) {
  return header.rank <= 2 ? nullptr : "text needs a list, a 1-D grid, or a 2-D grid with 1 component";
}

static void writeTable(OutgoingArray &array, const char *path, OutputFiles &files) {
  TableSink table(files.add(path), array.header);
  if (array.header.count() > 0) array.send(table);
}

const OutputFormat tableFormat = {refusesTable, writeTable, true, nullptr};

}  // namespace dd
