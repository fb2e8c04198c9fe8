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

// Gives the line break that ends a row, or the zero that ends the text. A cell in quotes may hold line breaks.
const char *endOfRow(const char *text);

struct Row {
  // Finds the row's own separator. Blanks separate cells too, unless `keepBlanks` or that is a semicolon.
  void split(const char *begin, const char *end, bool keepBlanks = false);
  // Splits at the given separator alone, or at blanks if it is 0.
  void splitAt(char given, const char *begin, const char *end);
  const Cell *inColumn(Size column) const;
  // Whether this is a header that names exactly so many coordinates, as x, y and z or "X (mm)". Gives their columns.
  bool namesCoordinates(int count, Size columns[3]) const;

  List<Cell> cells;    // those that are not empty
  char separator = 0;  // a semicolon, a tab, a comma, or 0 if there are only blanks

 private:
  void addCells(const char *begin, const char *end, bool keepBlanks);
};

}  // namespace dd

#endif
