// Each row shows its own separator, so a title or a header need not have that of the numbers.
#include "io/table-rows.h"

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

void Row::split(const char *at, const char *end, bool keepBlanks) {
  cells.clear();
  end = endOfCells(at, end);
  separator = separatorOf(at, end);
  keepBlanks |= separator == ';';
  for (Size column = 0; at < end;) {
    if (*at == separator) column++;
    if (*at == separator || isBlank(*at)) {
      at++;
      continue;
    }
    Cell cell = {at, at, column};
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
