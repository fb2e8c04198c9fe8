// A footprint is its lattice, and then one bit for each cell.
#include "mpi/cpu/footprint.h"

namespace dd {

// Finer cells would cost more to send than the strands that they leave out.
constexpr double CellsPerStrand = 8, LeastCells = 1 << 12, MostCells = 1 << 22;
// With no more cells than this along an axis, single precision finds a cell to a small part of the allowance.
constexpr double MostCellsOnAxis = 1 << 12, RoundingAllowance = 1.01;

// The first and the last cell of an axis reach on for ever.
struct Lattice {
  double origin[3], scale;
  dd_u32 sizes[3];

  Size cells() const { return Size(sizes[0]) * sizes[1] * sizes[2]; }
};

// Calls use(strand, cell) for a range of the strands. It finds four cells at a time.
template <class Real, int Dimension, class Use>
static void forEachCellAs(const Lattice lattice, const Store &store, Size begin, Size end, Use use) {
  typedef float Floats __attribute__((vector_size(16)));
  typedef int Ints __attribute__((vector_size(16)));
  const Real *positions = reinterpret_cast<const Real *>(store.at(store.program.positionColumn, 0));
  const Real scale = Real(lattice.scale);
  for (Size first = begin; first < end; first += 4) {
    const Real *at[4];
#pragma GCC unroll 4
    for (Size lane = 0; lane < 4; lane++) at[lane] = positions + lesser(first + lane, end - 1) * Dimension;
    Floats cells = {};
#pragma GCC unroll 3
    for (int axis = Dimension - 1; axis >= 0; axis--) {
      const Real origin = Real(lattice.origin[axis]);
      const Floats size = Floats{} + float(lattice.sizes[axis]);
      Floats index;
      if constexpr (sizeof(Real) == sizeof(float)) {
        index = (Floats{at[0][axis], at[1][axis], at[2][axis], at[3][axis]} - origin) * scale;
      } else {
        for (int lane = 0; lane < 4; lane++) index[lane] = float((at[lane][axis] - origin) * scale);
      }
      index = index > 0 ? index : Floats{};
      index = index < size - 1 ? index : size - 1;
      cells = cells * size + __builtin_convertvector(__builtin_convertvector(index, Ints), Floats);
    }
    const Ints numbers = __builtin_convertvector(cells, Ints);
#pragma GCC unroll 4
    for (Size lane = 0; lane < 4; lane++) {
      if (first + lane < end) use(first + lane, Size(dd_u32(numbers[lane])));
    }
  }
}

template <class Real, class... Rest> static void forEachCellOf(int dimension, const Rest &...rest) {
  if (dimension == 1) forEachCellAs<Real, 1>(rest...);
  else if (dimension == 2) forEachCellAs<Real, 2>(rest...);
  else forEachCellAs<Real, 3>(rest...);
}

template <class Use> static void forEachCell(const Lattice &lattice, const Store &store, Size begin, Size end, Use use) {
  const int dimension = store.program.queryDimension;
  if (store.program.realBytes == 8) forEachCellOf<double>(dimension, lattice, store, begin, end, use);
  else forEachCellOf<float>(dimension, lattice, store, begin, end, use);
}

static Lattice latticeOver(const Box &box, int dimension, double leastWidth, double mostCells) {
  double widest = 0;
  for (int axis = 0; axis < dimension; axis++) widest = greater(widest, box.high[axis] - box.low[axis]);
  for (double width = greater(greater(leastWidth, widest / MostCellsOnAxis), 1e-30);; width *= 1.1) {
    Lattice lattice = {{}, 1 / width, {1, 1, 1}};
    double cells = 1;
    for (int axis = 0; axis < dimension; axis++) {
      // A spare cell at each end keeps what lies beyond the box out of the footprint.
      lattice.origin[axis] = box.low[axis] - width;
      cells *= lattice.sizes[axis] = dd_u32((box.high[axis] - box.low[axis]) * lattice.scale) + 3;
    }
    if (cells <= mostCells) return lattice;
  }
}

// Also sets the bits at this distance on either side of each. Those that cross the lattice's edge only add cells.
static void widen(List<dd_u64> &bits, Size distance) {
  const Size count = bits.size(), words = distance / 64, rest = distance % 64, margin = words + 1;
  List<dd_u64> before(count + 2 * margin);
  before.fillBytes(0);
  __builtin_memcpy(&before[margin], bits.data(), count * sizeof(dd_u64));
  const dd_u64 *below = &before[margin - words], *above = &before[margin + words];
  for (Size index = 0; index < count; index++, below++, above++) {
    bits[index] |= below[0] << rest | below[-1] >> 1 >> (63 - rest) | above[0] >> rest | above[1] << 1 << (63 - rest);
  }
}

void packFootprint(const Store &store, const Box &box, double reach, Bytes &message) {
  const int dimension = store.program.queryDimension;
  const double mostCells = lesser(greater(CellsPerStrand * double(store.size()), LeastCells), MostCells);
  const Lattice lattice = latticeOver(box, dimension, RoundingAllowance * reach, mostCells);
  List<dd_u64> bits(divideUp(lattice.cells(), 64));
  bits.fillBytes(0);
  forEachCell(lattice, store, 0, store.size(), [words = bits.data(), status = store.status()](Size strand, Size cell) {
    words[cell / 64] |= dd_u64(status[strand] == DD_ACTIVE) << cell % 64;
  });
  Size distance = 1;
  for (int axis = 0; axis < dimension; distance *= lattice.sizes[axis++]) widen(bits, distance);
  put(message, lattice);
  message.append(reinterpret_cast<const char *>(bits.data()), bits.size() * sizeof(dd_u64));
}

void selectInFootprint(const Bytes &footprint, const Store &store, Size begin, Size end, List<dd_u32> &strands) {
  const char *bits = footprint.data();
  const Lattice lattice = take<Lattice>(bits);
  dd_u32 *next = strands.extend(end - begin);
  forEachCell(lattice, store, begin, end, [&, status = store.status()](Size strand, Size cell) {
    *next = dd_u32(strand);
    next += (status[strand] != DD_DEAD) & loadAs<dd_u64>(bits + cell / 64 * sizeof(dd_u64)) >> cell % 64;
  });
  strands.resize(next - strands.data());
}

}  // namespace dd
