// Strands with queries are parted by their positions, since a scattered tile needs a halo from all of space.
#include "mpi/gpu/halving.h"

#include <string.h>

namespace dd {

// The coordinates of the living on one axis. The others' are NaN.
static void readCoordinates(const Parcel &parcel, int axis, List<double> &coordinates) {
  const Program &program = parcel.program;
  const Column &column = program.columns[program.positionColumn];
  const char *at = parcel.valuesOf(column) + axis * program.realBytes;
  for (Size strand = 0; strand < parcel.head.strands; strand++, at += column.bytes) {
    const double coordinate = loadReal(program, at);
    coordinates[strand] = parcel.statuses[strand] <= DD_IS_STABLE && __builtin_isfinite(coordinate) ? coordinate : __builtin_nan("");
  }
}

// Cuts across the axis on which the strands are most spread, at their mean. Gives false if that is lopsided.
static bool chooseByPosition(const Parcel &parcel, List<bool> &isSecond) {
  List<double> coordinates(parcel.head.strands);
  double widest = 0;
  bool isEven = false;
  for (int axis = 0; axis < parcel.program.queryDimension; axis++) {
    readCoordinates(parcel, axis, coordinates);
    double count = 0, sum = 0, spread = 0, beyond = 0;
    for (double at : coordinates) count += at == at, sum += at == at ? at : 0;
    const double mean = sum / count;
    for (double at : coordinates) spread += at == at ? __builtin_fabs(at - mean) : 0, beyond += at > mean;
    if (!(spread > widest)) continue;
    widest = spread;
    isEven = beyond > count / 4 && beyond < 3 * count / 4;
    for (Size strand = 0; strand < parcel.head.strands; strand++) isSecond[strand] = coordinates[strand] > mean;
  }
  return isEven;
}

void halve(const Parcel &whole, Bytes (&halves)[2]) {
  const Size strands = whole.head.strands;
  List<bool> isSecond(strands);
  if (!chooseByPosition(whole, isSecond)) {
    for (Size strand = 0; strand < strands; strand++) isSecond[strand] = strand >= strands / 2;
  }
  ParcelHead heads[2] = {whole.head, whole.head};
  for (bool second : isSecond) heads[!second].strands--;
  for (int half = 0; half < 2; half++) {
    heads[half].ordered = 0;
    put(halves[half], heads[half]);
  }
  const auto deal = [&](const void *values, Size bytes) {
    char *to[2] = {halves[0].extend(heads[0].strands * bytes), halves[1].extend(heads[1].strands * bytes)};
    for (Size strand = 0; strand < strands; to[isSecond[strand++]] += bytes) {
      memcpy(to[isSecond[strand]], static_cast<const char *>(values) + strand * bytes, bytes);
    }
  };
  deal(whole.statuses, 1);
  for (const Column &column : whole.program.columns) deal(whole.valuesOf(column), Size(column.bytes));
  // Each half's next collection drops the other's sequences.
  for (Bytes &half : halves) half.append(whole.heap, whole.head.heapBytes);
}

}  // namespace dd
