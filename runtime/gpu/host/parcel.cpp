// Packs a population into a parcel, and unpacks one.
#include "gpu/host/parcel.h"

#include "core/values.h"
#include "gpu/host/population.h"

namespace dd {

Parcel::Parcel(const Program &program, const char *bytes)
    : program(program),
      head(loadAs<ParcelHead>(bytes)),
      statuses(reinterpret_cast<const unsigned char *>(bytes + sizeof head)),
      heap(bytes + sizeof head + head.strands) {
  for (const Column &column : program.columns) {
    columns.push(heap);
    heap += head.strands * Size(column.bytes);
  }
}

Size Population::parcelBytes() const { return Size(bound.launch.strands) * Size(program.stateBytes + 1) + bound.launch.heap_start; }

void Population::pack(Sink &parcel) {
  if (hasSequences(program)) collectGarbage();
  const ParcelHead head = {bound.launch.strands, bound.launch.heap_start, index.radius, bound.launch.ordered, halo.wanted};
  parcel.write(&head, sizeof head);
  bound.status.readInto(0, head.strands, 1, parcel);
  for (const Column &column : program.columns) bound.state.readInto(store.offsetOf(column), head.strands, Size(column.bytes), parcel);
  bound.heap.readInto(0, head.heapBytes, 1, parcel);
}

void Population::unpack(const Parcel &parcel) {
  const ParcelHead &head = parcel.head;
  store.create(head.strands);
  bound.status.write(0, parcel.statuses, head.strands);
  for (const Column &column : program.columns) {
    bound.state.write(store.offsetOf(column), parcel.valuesOf(column), head.strands * Size(column.bytes));
  }
  for (Size strand = 0; strand < head.strands; strand++) {
    living.active += parcel.statuses[strand] <= DD_IS_ACTIVE;
    living.stable += parcel.statuses[strand] == DD_IS_STABLE;
  }
  heap.replace(parcel.heap, head.heapBytes);
  globals.addSequencesAgain();
  index.radius = head.radius;
  bound.launch.ordered = head.ordered;
  halo.wanted = head.lookout;
}

}  // namespace dd
