// What strands have printed on the device, gathered over launches and then delivered strand by strand.
#include "gpu/host/print-buffer.h"

namespace dd {

constexpr Size FirstRecords = 1 << 14;
// Up to here the buffer grows whenever it fills; beyond, only if most of it went to abandoned steps.
constexpr Size AmpleRecords = 1 << 22;
constexpr Size MostRecords = Size(1) << (31 - DD_PRINT_KIND_BITS);
constexpr Size DeliveryBytes = 1 << 16;
constexpr double LeastPause = 0.1;

static dd_u32 kindOf(const dd_record &record) { return record.kind & ((1 << DD_PRINT_KIND_BITS) - 1); }

PrintBuffer::PrintBuffer(Bindings &bound, Services &services) : bound(bound), services(services) {
  if (program.prints) resize(FirstRecords);
}

void PrintBuffer::resize(Size capacity) {
  if (capacity > MostRecords) fail("too little device memory: one step prints more than %lu values", MostRecords);
  bound.records.reserve(capacity * sizeof(dd_record));
  bound.launch.record_capacity = dd_u32(capacity);
}

void PrintBuffer::account(const dd_report &report) {
  const Size capacity = bound.launch.record_capacity, written = lesser<Size>(report.records, capacity);
  if (written == 0) return;
  const Size before = records.size();
  bound.device.read(records.extend(written), bound.records.handle(), 0, written * sizeof(dd_record));
  Size kept = before;
  for (Size index = before; index < records.size(); index++) {
    if (kindOf(records[index]) != DD_PRINT_NOTHING) records[kept++] = records[index];
  }
  records.resize(kept);
  if ((report.full & DD_FULL_RECORDS) && (capacity < AmpleRecords || kept - before < capacity / 4))
    resize(4 * capacity);
}

// A radix sort, since it keeps each turn's records in the order in which they were written.
void PrintBuffer::sortByTurn() {
  List<dd_record> sorted(records.size());
  for (int shift = 0; shift < 32; shift += 8) {
    Size starts[257] = {};
    for (const dd_record &record : records) starts[(record.turn >> shift & 255) + 1]++;
    for (int digit = 0; digit < 256; digit++) starts[digit + 1] += starts[digit];
    for (const dd_record &record : records) sorted[starts[record.turn >> shift & 255]++] = record;
    records.swap(sorted);
  }
}

void PrintBuffer::deliver(dd_u32 lastTurn) {
  if (records.size() == 0) return;
  sortByTurn();
  Text text;
  dd_u32 turn = 0;
  Size kept = 0;
  for (const dd_record &record : records) {
    if (record.turn > lastTurn) {
      records[kept++] = record;
      continue;
    }
    if (record.turn != turn && text.size() >= DeliveryBytes) services.printer.print(text);
    turn = record.turn;
    switch (kindOf(record)) {
      case DD_PRINT_BOOL: text.addBool(record.value != 0); break;
      case DD_PRINT_INT: text.addInt(dd_i64(record.value)); break;
      case DD_PRINT_REAL: text.addReal(realOfBits(program, record.value), program.realBytes); break;
      default: text.add(services.strings[dd_string(record.value)]);
    }
  }
  records.resize(kept);
  services.printer.print(text);
}

// Each delivery sorts the text that must still wait. The pause between deliveries grows with the time that took, so
// that it stays a small part of the run.
void PrintBuffer::deliverNowAndThen(dd_u32 lastTurn) {
  const double start = now();
  if (start < due) return;
  deliver(lastTurn);
  due = start + greater(LeastPause, 10 * (now() - start));
}

}  // namespace dd
