// Splits a line of a table into cells, as spreadsheets, R, pandas and NumPy write them.
#ifndef DD_IO_TABLE_ROWS_H
#define DD_IO_TABLE_ROWS_H

#include "core/memory.h"

namespace dd {

// Without its quotes and the blanks around it.
struct Cell {
  const char *begin, *end;
  Size column;  // empty cells count

  int length() const { return int(lesser<Size>(end - begin, 1 << 30)); }
};

struct Row {
  // Blanks separate cells too, unless `keepBlanks` or the row has semicolons.
  void split(const char *begin, const char *end, bool keepBlanks = false);

  List<Cell> cells;    // those that are not empty
  char separator = 0;  // a semicolon, a tab, a comma, or 0 if there are only blanks
};

}  // namespace dd

#endif
