// Reads tables of numbers as text. A table is an array with the sizes (columns, rows).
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

// Spreadsheets and ImageJ add such rows below a table.
static bool namesSummary(const Cell &cell) {
  static const char *const labels[] = {"total", "sum", "mean", "average"};
  for (const char *label : labels) {
    if (Size(cell.length()) == strlen(label) && strncasecmp(cell.begin, label, cell.length()) == 0) return true;
  }
  return false;
}

class TableParser {
 public:
  explicit TableParser(Wanted wanted) : type(wanted.sample), components(wanted.components) {}

  // `text` ends in a zero.
  void parse(const char *text) {
    for (Size number = 1; *text; number++) {
      Line line = {text, endOfRow(text), number};
      for (const char *at = line.begin; at < line.end; at++) number += *at == '\n';
      text = line.end + (*line.end != 0) + (line.end[0] == '\r' && line.end[1] == '\n');
      row.split(line.begin, line.end);
      if (row.cells.size() == 0) continue;
      if (hasCoordinates) addCoordinates(line);
      else if (rows == 0 && !isAllNumbers()) addTitle(line);
      else if (rows == 0) addFirstRow(line);
      else if (!isComment(line)) addRow(line);
    }
    if (rows == 0 && !hasCoordinates && above.size() > 0) failWithoutNumbers();
    if (commaLine && pointLine)
      fail("line %lu has a decimal comma, but line %lu has a decimal point", commaLine, pointLine);
    if (commaLine && !commaIsDecimal) {
      fail("the comma in a number on line %lu may mark decimals or thousands: save the table with decimal points and "
           "without separators of thousands", commaLine);
    }
  }

  Size columns() const { return hasCoordinates ? components : first.cells.size() - hasRowNames; }

  Size rows = 0;
  bool hasCoordinates = false;  // whether a header names the columns x, y and z, which are then the only ones read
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
    return parseNumber(wordOf(cell), type == SampleType::Bool ? type : SampleType::Float64, &value) !=
           Parsed::NotNumber;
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

  void addTitle(const Line &line) {
    above.push(line);
    first.splitAt(row.separator, line.begin, line.end);
    hasCoordinates = *row.cells[0].begin != '#' && first.namesCoordinates(components, coordinates);
    firstLine = line.number;
  }

  bool isRowOfUnits() {
    bool hasUnit = false;
    for (int axis = 0; axis < components; axis++) {
      const Cell *cell = row.inColumn(coordinates[axis]);
      if (cell && (looksLikeData(*cell) || isNumber(*cell))) return false;
      hasUnit = hasUnit || cell;
    }
    return hasUnit;
  }

  void addCoordinates(const Line &line) {
    row.splitAt(first.separator, line.begin, line.end);
    if (row.cells.size() == 0) return;
    const char *start = row.cells[0].begin;
    bool hasData = false;
    for (const Cell &cell : row.cells) hasData = hasData || looksLikeData(cell);
    if (*start == '#' ? start[1] == ' ' || !hasData : rows == 0 && isRowOfUnits()) return;
    if (rows > 0 && namesSummary(row.cells[0])) {
      fail("line %lu, \"%.*s\", seems to sum up the rows above it. Delete it, or give it another label", line.number,
           row.cells[0].length(), start);
    }
    Size last = row.cells.end()[-1].column, lastNamed = first.cells.end()[-1].column;
    if (last > lastNamed || (!first.separator && last < lastNamed)) {
      fail("line %lu has %lu columns, but the header on line %lu has %lu", line.number, last + 1, firstLine,
           lastNamed + 1);
    }
    for (int axis = 0; axis < components; axis++) {
      const Cell *cell = row.inColumn(coordinates[axis]);
      if (!cell) fail("line %lu has no value for %c", line.number, 'x' + axis);
      addCell(line, *cell);
    }
    rows++;
  }

  void addFirstRow(const Line &line) {
    first.split(line.begin, line.end);
    firstLine = line.number;
    for (const Line &title : above) {
      if (mayBeData(title)) failAtFirstWord(title);
      Size length = title.end - title.begin;
      if (*title.begin == '#' && length < 800 && memmem(title.begin, length, ": ", 2))
        fields.add(title.begin, length).add("\n");
    }
    // pandas and R number the rows in a first column, which has no name in the header.
    hasRowNames = above.size() > 0 && first.separator && other.cells.size() > 0 &&
                  other.cells.size() + 1 == first.cells.size() && other.cells[0].column == first.cells[0].column + 1 &&
                  *above.end()[-1].begin != '#';
    addRow(line);
  }

  void addRow(const Line &line) {
    if (row.cells.size() != first.cells.size()) {
      if (!isAllNumbers()) failAtFirstWord(line);
      fail("line %lu has %lu number%s, but line %lu has %lu", line.number, row.cells.size(),
           row.cells.size() == 1 ? "" : "s", firstLine, first.cells.size());
    }
    // Tabs may only line the numbers up, so they do not show which cells are empty.
    bool hasColumns = row.separator == first.separator && row.separator != '\t';
    for (Size index = hasRowNames; index < row.cells.size(); index++) {
      const Cell &cell = row.cells[index];
      if (hasColumns && cell.column != first.cells[index].column) {
        fail("lines %lu and %lu have empty cells in different columns", firstLine, line.number);
      }
      addCell(line, cell);
    }
    rows++;
  }

  void addCell(const Line &line, const Cell &cell) {
    Parsed result = parseNumber(wordOf(cell), type, samples.extend(bytesOf(type)));
    if (result != Parsed::Whole) failAt(line, cell, result);
    noteDecimalMark(line, cell);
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
    fail("line %lu has \"%.*s\", which %s%s", line.number, lesser(cell.length(), 40), cell.begin,
         explain(problem, type), hasHash ? "; to make the line a comment, begin it with \"# \"" : "");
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
  int components;
  Size coordinates[3] = {};
  List<Line> above;  // the lines before the first row of numbers
  Row row, first, other;
  Text word;
  Size firstLine = 0, commaLine = 0, pointLine = 0;
  bool hasRowNames = false, commaIsDecimal = false;
};

Reader *openTable(InputFile &file, Wanted wanted) {
  if (file.startsWith("\xff\xfe") || file.startsWith("\xfe\xff")) fail("it is UTF-16 text: save it as UTF-8");
  List<char> text;
  while (Size got = file.readSome(text, 65536)) {
    if (memchr(text.end() - got, 0, got)) fail("it is not in a known format");
  }
  text.push(0);
  TableParser table(wanted);
  table.parse(text.data());
  // Only a name that promises a table makes an empty file one. Any other is likelier the trace of a failure.
  if (table.rows == 0 && !table.hasCoordinates && !hasEnding(file.path, ".txt")) fail("it is empty");

  ArrayHeader header;
  header.type = wanted.sample;
  header.addAxis(table.columns());
  header.addAxis(table.rows);
  if (table.fields.size() > 0) applyTeemComments(table.fields.string(), header);
  Array array = Array::allocate(header);
  array.scatter(0, header.count(), table.samples.data());
  return new MemoryReader(array);
}

}  // namespace dd
