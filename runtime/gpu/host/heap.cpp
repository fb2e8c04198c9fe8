// The host's side of the heap of sequences: it adds its own, makes room, and collects garbage between launches.
#include "gpu/host/heap.h"

#include <string.h>

#include "core/values.h"

namespace dd {

// No block has the place 0, which stands for none.
constexpr Size ReservedBytes = sizeof(dd_block);
constexpr Size FirstBytes = 1 << 20;
// What dd_block::forward can address.
constexpr Size MostBytes = sizeof(dd_block) << 32;

static Size checked(Size bytes) {
  if (bytes > MostBytes) fail("too little device memory: the sequences need more than %lu GiB", MostBytes >> 30);
  return bytes;
}

Heap::Heap(Bindings &bound, Store &store)
    : bound(bound), store(store), comfortableBytes(lesser<Size>(bound.device.memoryBytes() / 16, Size(1) << 31)) {
  if (!hasSequences(program)) return;
  resize(FirstBytes);
  bound.launch.heap_start = ReservedBytes;
}

void Heap::resize(Size bytes) {
  bound.heap.grow(checked(divideUp(bytes, sizeof(dd_block)) * sizeof(dd_block)), bound.launch.heap_start);
  bound.launch.heap_end = bound.heap.size();
}

void Heap::expect(Size strands) {
  // Room for a line of about 250 points, with the blocks that it has outgrown.
  constexpr Size BytesPerStrand = 8192;
  resize(lesser(strands * BytesPerStrand, comfortableBytes));
}

Size Heap::largerSize(Size wantedBytes) const {
  return greater(2 * bound.heap.size(), lesser(bound.launch.heap_start + wantedBytes, comfortableBytes));
}

Size Heap::claim(Size bytes) {
  const Size place = bound.launch.heap_start, end = place + bytes;
  if (end > bound.launch.heap_end) resize(end + end / 4);
  bound.launch.heap_start = end;
  return place;
}

static dd_block headOf(Size length) { return {dd_u32(length), dd_u32(length), DD_NOBODY, 0}; }

dd_seq Heap::add(const void *elements, Size length, int elementBytes) {
  if (length == 0) return {};
  const Size place = claim(DD_BLOCK_BYTES(length, elementBytes));
  const dd_block head = headOf(length);
  bound.heap.write(place, &head, sizeof head);
  bound.heap.write(place + sizeof head, elements, length * Size(elementBytes));
  return {place + sizeof head, dd_i32(length), 0};
}

const char *Heap::addAll(List<dd_seq> &sequences, const char *elements, int elementBytes) {
  List<char> blocks;
  for (dd_seq &sequence : sequences) {
    const Size length = Size(sequence.length);
    sequence.data = length > 0 ? bound.launch.heap_start + blocks.size() + sizeof(dd_block) : 0;
    if (length == 0) continue;
    char *block = blocks.extend(DD_BLOCK_BYTES(length, elementBytes));
    storeAs(block, headOf(length));
    memcpy(block + sizeof(dd_block), elements, length * Size(elementBytes));
    elements += length * Size(elementBytes);
  }
  const Size place = claim(blocks.size());
  bound.heap.write(place, blocks.data(), blocks.size());
  return elements;
}

void Heap::replace(const char *bytes, Size count) {
  bound.launch.heap_start = 0;
  const Size place = claim(count);
  bound.heap.write(place, bytes, count);
}

void Heap::account(const dd_report &report) {
  bound.launch.heap_start = lesser(bound.launch.heap_start + report.heap_bytes, bound.launch.heap_end);
}

bool Heap::isDue() const { return bound.launch.heap_start > bound.launch.heap_end - bound.launch.heap_end / 8; }

void Heap::leaveRoom() {
  const Size used = bound.launch.heap_start;
  if (used + used / 2 > bound.launch.heap_end) resize(2 * used);
}

void Heap::collect(Size leastBytes) {
  const dd_u32 alive = DD_ANY_ALIVE;
  for (const Column &column : program.columns) {
    if (column.elementBytes == 0) continue;
    store.runOnSequences(Kernel::forward, 1, column, bound.status, alive, bound.heap.handle(), ReservedBytes, bound.report.handle());
  }
  const Size live = ReservedBytes + bound.report.read<dd_report>().heap_bytes;
  bound.report.zero(sizeof(dd_report));

  Buffer fresh(bound.device, checked(greater(greater(bound.heap.size(), leastBytes), 2 * live)));
  for (const Column &column : program.columns) {
    if (column.elementBytes == 0) continue;
    store.runOnSequences(Kernel::move, DD_COPY_TEAM, column, bound.status, alive, bound.heap.handle(), fresh.handle());
    store.runOnSequences(Kernel::follow, 1, column, bound.status, alive, bound.heap.handle());
  }
  bound.heap.swap(fresh);
  bound.launch.heap_start = live;
  bound.launch.heap_end = bound.heap.size();
}

}  // namespace dd
