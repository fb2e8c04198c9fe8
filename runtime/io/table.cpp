// Reads and writes tables of numbers as text. A table is an array with the sizes (columns, rows).
// Titles, a header row, comments and blank rows are passed over. A row that may hold data never is: it is refused.
#include <string.h>

#include "core/error.h"
#include "io/numbers.h"
#include "io/table-rows.h"
#include "io/teem-arrays.h"

namespace dd {

struct Line {
  const char *begin, *end;
  Size number;
};

// Whether a cell is a number gone wrong, or a spreadsheet's mark for one, rather than a name.
static bool looksLikeData(const Cell &cell) {
  static const char *const missing[] = {"NA", "N/A", "#N/A", "NULL", "None", "nan", "inf", "-", "?"};
  for (const char *mark : missing) {
    if (Size(cell.length()) == strlen(mark) && strncasecmp(cell.begin, mark, cell.length()) == 0) return true;
  }
  const char *at = cell.begin;
  if (*at == '#' && cell.length() <= 8 && at[1] >= 'A' && at[1] <= 'Z' && strchr("!?", cell.end[-1])) return true;
  while (at < cell.end && (strchr("#+-.<>~=$'(", *at) || (*at & 0x80))) at++;
  return at < cell.end && *at >= '0' && *at <= '9';
}

class TableParser {
 public:
  explicit TableParser(SampleType type) : type(type) {}

  // `text` ends in a zero.
  void parse(const char *text) {
    for (Size number = 1; *text; number++) {
      Line line = {text, text + strcspn(text, "\r\n"), number};
      text = line.end + (*line.end != 0) + (line.end[0] == '\r' && line.end[1] == '\n');
      row.split(line.begin, line.end);
      if (row.cells.size() == 0) continue;
      if (rows == 0 && !isAllNumbers()) above.push(line);
      else if (rows == 0) addFirstRow(line);
      else if (!isComment(line)) addRow(line);
    }
    if (rows == 0 && above.size() > 0) failWithoutNumbers();
    if (commaLine && pointLine) fail("line %lu has a decimal comma, but line %lu has a decimal point", commaLine, pointLine);
    if (commaLine && !commaIsDecimal) {
      fail("the comma in a number on line %lu may mark decimals or thousands: save the table with decimal points and "
           "without separators of thousands", commaLine);
    }
  }

  Size columns() const { return first.cells.size() - hasRowNames; }

  Size rows = 0;
  List<char> samples;
  Text fields;  // the comments above the numbers that may be Teem's

 private:
  // The cell as parseNumber takes it: with a decimal point, and a hyphen for a typeset minus.
  char *wordOf(const Cell &cell) {
    bool hasMinus = strncmp(cell.begin, "−", 3) == 0;
    word.clear();
    word.add("-", hasMinus).add(cell.begin + 3 * hasMinus, cell.length() - 3 * hasMinus);
    if (char *comma = strchr(word.string(), ',')) *comma = '.';
    return word.string();
  }

  bool isNumber(const Cell &cell) {
    double value;
    return parseNumber(wordOf(cell), type == SampleType::Bool ? type : SampleType::Float64, &value) != Parsed::NotNumber;
  }

  bool isAllNumbers() {
    for (const Cell &cell : row.cells) {
      if (!isNumber(cell)) return false;
    }
    return true;
  }

  // Whether a line that is not all numbers has the shape of the table's rows, and some data in it.
  bool mayBeData(const Line &line) {
    other.split(line.begin, line.end, first.separator != 0);
    const char *start = other.cells.size() > 0 ? other.cells[0].begin : "# ";
    if (start[0] == '#' && start[1] == ' ') return false;
    Size data = 0, numbers = 0;
    for (const Cell &cell : other.cells) data += looksLikeData(cell), numbers += isNumber(cell);
    if (other.cells.size() != first.cells.size()) return *start != '#' && 2 * numbers > other.cells.size();
    bool isPhrase = other.cells.size() == 1 && memchr(start, ' ', other.cells[0].length());
    return data > 0 && !isPhrase;
  }

  bool isComment(const Line &line) { return row.cells[0].begin[0] == '#' && !mayBeData(line); }

  void addFirstRow(const Line &line) {
    first.split(line.begin, line.end);
    firstLine = line.number;
    for (const Line &title : above) {
      if (mayBeData(title)) failAtFirstWord(title);
      Size length = title.end - title.begin;
      if (*title.begin == '#' && length < 800 && memmem(title.begin, length, ": ", 2)) fields.add(title.begin, length).add("\n");
    }
    // pandas and R number the rows in a first column, which has no name in the header.
    hasRowNames = above.size() > 0 && first.separator && other.cells.size() + 1 == first.cells.size() &&
                  other.cells[0].column == first.cells[0].column + 1 && !memchr(above.end()[-1].begin, '#', 1);
    addRow(line);
  }

  void addRow(const Line &line) {
    if (row.cells.size() != first.cells.size()) {
      if (!isAllNumbers()) failAtFirstWord(line);
      fail("line %lu has %lu number%s, but line %lu has %lu", line.number, row.cells.size(), row.cells.size() == 1 ? "" : "s",
           firstLine, first.cells.size());
    }
    // Tabs may only line the numbers up, so they do not show which cells are empty.
    bool hasColumns = row.separator == first.separator && row.separator != '\t';
    for (Size index = hasRowNames; index < row.cells.size(); index++) {
      const Cell &cell = row.cells[index];
      if (hasColumns && cell.column != first.cells[index].column) {
        fail("lines %lu and %lu have empty cells in different columns", firstLine, line.number);
      }
      Parsed result = parseNumber(wordOf(cell), type, samples.extend(bytesOf(type)));
      if (result != Parsed::Whole) failAt(line, cell, result);
      noteDecimalMark(line, cell);
    }
    rows++;
  }

  // In 1,234 the comma may separate thousands. Some other number, such as 0,25, must show that it does not.
  void noteDecimalMark(const Line &line, const Cell &cell) {
    if (!pointLine && memchr(cell.begin, '.', cell.length())) pointLine = line.number;
    const char *comma = static_cast<const char *>(memchr(cell.begin, ',', cell.length()));
    if (!comma) return;
    if (!commaLine) commaLine = line.number;
    const char *digits = cell.begin + strcspn(cell.begin, "0123456789,");
    commaIsDecimal |= cell.end - comma != 4 || *digits == '0' || digits == comma || comma - digits > 3;
  }

  [[noreturn]] void failAt(const Line &line, const Cell &cell, Parsed problem) {
    bool hasHash = *cell.begin == '#' && cell.begin <= line.begin + 1;
    fail("line %lu has \"%.*s\", which %s%s", line.number, lesser(cell.length(), 40), cell.begin, explain(problem, type),
         hasHash ? "; to make the line a comment, begin it with \"# \"" : "");
  }

  [[noreturn]] void failAtFirstWord(const Line &line) {
    row.split(line.begin, line.end);
    Size index = 0;
    while (index + 1 < row.cells.size() && isNumber(row.cells[index])) index++;
    failAt(line, row.cells[index], Parsed::NotNumber);
  }

  [[noreturn]] void failWithoutNumbers() {
    for (const Line &line : above) {
      row.split(line.begin, line.end);
      for (const Cell &cell : row.cells) {
        if (*line.begin != '#' && isNumber(cell)) failAtFirstWord(line);
      }
    }
    fail("it is not in a known format, and has no row of numbers");
  }

  SampleType type;
  List<Line> above;  // the lines before the first row of numbers
  Row row, first, other;
  Text word;
  Size firstLine = 0, commaLine = 0, pointLine = 0;
  bool hasRowNames = false, commaIsDecimal = false;
};

Reader *openTable(InputFile &file, SampleType wanted) {
  if (file.startsWith("\xff\xfe") || file.startsWith("\xfe\xff")) fail("it is UTF-16 text: save it as UTF-8");
  List<char> text;
  while (Size got = file.readSome(text, 65536)) {
    if (memchr(text.end() - got, 0, got)) fail("it is not in a known format");
  }
  text.push(0);
  TableParser table(wanted);
  table.parse(text.data());
  // Only a name that promises a table makes an empty file one. Any other is likelier the trace of a failure.
  if (table.rows == 0 && !hasEnding(file.path, ".txt")) fail("it is empty");

  ArrayHeader header;
  header.type = wanted;
  header.addAxis(table.columns());
  header.addAxis(table.rows);
  if (table.fields.size() > 0) applyTeemComments(table.fields.string(), header);
  Array array = Array::allocate(header);
  array.scatter(0, header.count(), table.samples.data());
  return new MemoryReader(array);
}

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
