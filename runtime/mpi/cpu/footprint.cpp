// A footprint is its lattice, and then one bit for each cell.
#include "mpi/cpu/footprint.h"

namespace dd {

// Finer cells would cost more to send than the strands that they leave out.
constexpr double CellsPerStrand = 8, LeastCells = 1 << 12, MostCells = 1 << 24;

struct Lattice {
  double origin[3], scale;
  dd_u32 sizes[3];

  // One more than its cells: the last bit stands for all outside.
  Size bits() const { return Size(sizes[0]) * sizes[1] * sizes[2] + 1; }

  template <int Dimension, class Real> Size cellAt(const Real *position) const {
    Size cell = 0;
    bool isInside = true;
#pragma GCC unroll 3
    for (int axis = Dimension - 1; axis >= 0; axis--) {
      // A NaN loses both comparisons.
      const int index = int(lesser(MostCells, greater(-1.0, (position[axis] - origin[axis]) * scale)));
      isInside &= dd_u32(index) < sizes[axis];
      cell = cell * sizes[axis] + index;
    }
    return isInside ? cell : bits() - 1;
  }
};

// Calls use(strand, cell) for a range of the strands.
template <class Real, int Dimension, class Use>
static void forEachCellAs(const Lattice lattice, const Store &store, Size begin, Size end, Use use) {
  const Real *positions = reinterpret_cast<const Real *>(store.at(store.program.positionColumn, 0));
  for (Size strand = begin; strand < end; strand++) use(strand, lattice.cellAt<Dimension>(positions + strand * Dimension));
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
  for (double width = greater(greater(leastWidth, widest / mostCells), 1e-300);; width *= 1.1) {
    Lattice lattice = {{}, 1 / width, {1, 1, 1}};
    double cells = 1;
    for (int axis = 0; axis < dimension; axis++) {
      lattice.origin[axis] = box.low[axis];
      cells *= lattice.sizes[axis] = dd_u32((box.high[axis] - box.low[axis]) * lattice.scale) + 1;
    }
    if (cells <= mostCells) return lattice;
  }
}

// Also sets the bits at this distance on either side of each. Those that cross the lattice's edge only add cells.
static void widen(List<dd_u64> &bits, Size distance) {
  List<dd_u64> before;
  before.append(bits.data(), bits.size());
  const Size words = distance / 64, rest = distance % 64;
  const auto word = [&](Size index) { return index < before.size() ? before[index] : 0; };
  for (Size index = 0; index < bits.size(); index++) {
    bits[index] |= word(index - words) << rest | word(index + words) >> rest;
    if (rest > 0) bits[index] |= word(index - words - 1) >> (64 - rest) | word(index + words + 1) << (64 - rest);
  }
}

void packFootprint(const Store &store, const Box &box, double reach, Bytes &message) {
  constexpr double RoundingAllowance = 1.001;
  const int dimension = store.program.queryDimension;
  const double mostCells = lesser(greater(CellsPerStrand * double(store.size()), LeastCells), MostCells);
  const Lattice lattice = latticeOver(box, dimension, RoundingAllowance * reach, mostCells);
  List<dd_u64> bits(divideUp(lattice.bits(), 64));
  bits.fillBytes(0);
  forEachCell(lattice, store, 0, store.size(), [words = bits.data(), status = store.status()](Size strand, Size cell) {
    const dd_u64 bit = dd_u64(1) << cell % 64;
    if (status[strand] == DD_ACTIVE && !(words[cell / 64] & bit)) words[cell / 64] |= bit;
  });
  Size distance = 1;
  for (int axis = 0; axis < dimension; distance *= lattice.sizes[axis++]) widen(bits, distance);
  bits[(lattice.bits() - 1) / 64] &= ~(dd_u64(1) << (lattice.bits() - 1) % 64);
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
