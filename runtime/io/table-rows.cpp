// Each row shows its own separator, so a title or a header need not have that of the numbers.
#include "io/table-rows.h"

#include <string.h>

namespace dd {

static bool isBlank(char character) { return character == ' ' || character == '\t'; }

// A comma between digits may be a decimal one, so it yields to semicolons and tabs.
static char separatorOf(const char *begin, const char *end) {
  bool quoted = false, hasTab = false, hasComma = false, hasLooseComma = false;
  while (begin < end && isBlank(*begin)) begin++;
  for (const char *at = begin; at < end; at++) {
    quoted ^= *at == '"';
    if (quoted) continue;
    if (*at == ';') return ';';
    hasTab |= *at == '\t';
    hasComma |= *at == ',';
    hasLooseComma |= *at == ',' && (at == begin || at + 1 == end || isBlank(at[-1]) || isBlank(at[1]));
  }
  return hasTab && !hasLooseComma ? '\t' : hasComma ? ',' : 0;
}

// Leaves out empty cells at the end, and a remark after " # ".
static const char *endOfCells(const char *begin, const char *end) {
  for (const char *at = begin + 1; at + 1 < end; at++) {
    if (at[0] == '#' && at[-1] == ' ' && at[1] == ' ') end = at;
  }
  while (end > begin && (isBlank(end[-1]) || end[-1] == ';')) end--;
  return end;
}

// A quote that is not closed at the end of a cell is a stray one, and holds no line break.
const char *endOfRow(const char *text) {
  const char *at = text;
  while (*(at += strcspn(at, "\"\r\n")) == '"') {
    const bool opensCell = at == text || strchr(",;\t", at[-1]);
    const char *close = opensCell ? strchr(at + 1, '"') : nullptr;
    while (close && close[1] == '"') close = strchr(close + 2, '"');
    at = close && strchr(",;\t\r\n", close[1]) && *text != '#' ? close + 1 : at + 1;
  }
  return at;
}

void Row::split(const char *begin, const char *end, bool keepBlanks) {
  end = endOfCells(begin, end);
  separator = separatorOf(begin, end);
  addCells(begin, end, keepBlanks || separator == ';');
}

void Row::splitAt(char given, const char *begin, const char *end) {
  separator = given;
  addCells(begin, end, given != 0);
}

const Cell *Row::inColumn(Size column) const {
  for (const Cell &cell : cells) {
    if (cell.column == column) return &cell;
  }
  return nullptr;
}

bool Row::namesCoordinates(int count, Size columns[3]) const {
  int found[3] = {};
  for (const Cell &cell : cells) {
    int axis = (*cell.begin | 0x20) - 'x';
    const char *unit = cell.begin + 1;
    while (unit < cell.end && isBlank(*unit)) unit++;
    if (axis < 0 || axis > 2 || (unit < cell.end && *unit != '(' && *unit != '[')) continue;
    found[axis]++;
    columns[axis] = cell.column;
  }
  return (count == 2 || count == 3) && found[0] == 1 && found[1] == 1 && found[2] == count - 2;
}

void Row::addCells(const char *at, const char *end, bool keepBlanks) {
  cells.clear();
  for (Size column = 0; at < end;) {
    if (*at == separator) column++;
    if (*at == separator || isBlank(*at)) {
      at++;
      continue;
    }
    Cell cell = {at, at, separator ? column : cells.size()};
    for (bool quoted = false; at < end && (quoted || (*at != separator && (keepBlanks || !isBlank(*at)))); at++) {
      quoted ^= *at == '"';
      if (!isBlank(*at)) cell.end = at + 1;
    }
    if (cell.length() >= 2 && cell.begin[0] == '"' && cell.end[-1] == '"') cell.begin++, cell.end--;
    while (cell.begin < cell.end && isBlank(cell.begin[0])) cell.begin++;
    while (cell.begin < cell.end && isBlank(cell.end[-1])) cell.end--;
    if (cell.begin < cell.end) cells.push(cell);
  }
}

}  // namespace dd
