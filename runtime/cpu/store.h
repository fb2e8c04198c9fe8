// The strands' state: one column for each state variable, and one for their status.
#ifndef DD_CPU_STORE_H
#define DD_CPU_STORE_H

#include "cpu/pool.h"
#include "cpu/worker.h"
#include "core/strands.h"

namespace dd {

// Calls `use` with the width as a constant where it is a common one, so that a copy of that size is not a call.
template <Size Bytes> struct Width {
  constexpr operator Size() const { return Bytes; }
};

template <class Use> void withWidth(Size bytes, Use use) {
  switch (bytes) {
    case 1: return use(Width<1>());
    case 4: return use(Width<4>());
    case 8: return use(Width<8>());
    case 12: return use(Width<12>());
    case 16: return use(Width<16>());
    default: return use(bytes);
  }
}

class Store : NoCopy {
 public:
  explicit Store(const Program &program);
  ~Store();

  Size size() const { return strands; }
  char *const *columns() const { return addresses.data(); }
  unsigned char *status() const { return reinterpret_cast<unsigned char *>(addresses[program.columns.count]); }
  char *at(int column, Size strand) const { return addresses[column] + strand * widths[column]; }
  dd_seq &sequence(int column, Size strand) const { return *reinterpret_cast<dd_seq *>(at(column, strand)); }

  // Adds strands whose sequences are empty, and whose status and other columns are unset.
  void grow(Size extra);
  // Copies dd_state records into the columns, as active strands from `first` on.
  void unpack(const char *records, Size count, Size first);
  void kill(Size strand);
  // Keeps a column that is still unset in another's memory. The store cannot grow or drop strands afterwards.
  void borrow(int column, char *lent) { addresses[column] = lent; }
  // Writes the zeros that the blank columns of active strands stand for.
  void fillBlanks();

  void swap(Size a, Size b);
  // The strands from `count` on must be dead.
  void truncate(Size count);
  // Moves the living strands together, and keeps their order.
  void dropDead(Pool &pool);

  void readColumn(int column, int set, Sink &sink, Pool &pool) const;
  void readElements(int column, int set, Sink &sink, Pool &pool) const;

  // For a debugger, which numbers strands in order of creation. A strand that has been dropped is `Nowhere`.
  static constexpr dd_u32 Nowhere = ~dd_u32(0);
  Size everCreated() const { return created; }
  dd_u32 placeOf(Size number);

  const Program &program;

 private:
  Size copyLiving(Size stretch, char *const *target, Size to, Size firstColumn, Size endColumn) const;
  dd_u32 *numbers() const { return reinterpret_cast<dd_u32 *>(addresses[program.columns.count + 1]); }

  // The state variables, then the status, then for a debugger each strand's number.
  Objects<List<char>> memory;
  Objects<List<char>> spare;  // what dropDead copies into
  List<char *> addresses;
  List<Size> widths;
  Size strands = 0, created = 0;
  List<dd_u32> places;  // by number; empty when out of date
};

}  // namespace dd

#endif
