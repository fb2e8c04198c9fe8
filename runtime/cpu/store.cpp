// Grows, reorders and reads out the columns.
#include "cpu/store.h"

#include <string.h>

namespace dd {

Store::Store(const Program &program)
    : program(program), memory(program.columns.count + 1 + program.debugger), addresses(memory.size()) {
  for (const Column &column : program.columns) widths.push(column.bytes);
  widths.push(1);
  if (program.debugger) widths.push(sizeof(dd_u32));
  addresses.fillBytes(0);
}

Store::~Store() {
  for (Size column = 0; column < program.columns.count; column++) {
    for (Size strand = 0; program.columns[column].elementBytes && strand < strands; strand++) {
      freeSequence(sequence(column, strand));
    }
  }
}

void Store::grow(Size extra) {
  if (strands + extra > MaxStrands) fail("too many strands: a program can have at most %lu", MaxStrands);
  for (Size column = 0; column < memory.size(); column++) {
    // The spare byte gives even an empty column an address.
    memory[column].resize((strands + extra) * widths[column] + 1);
    addresses[column] = memory[column].data();
  }
  for (Size column = 0; column < program.columns.count; column++) {
    if (program.columns[column].elementBytes) memset(at(column, strands), 0, extra * widths[column]);
  }
  for (Size index = 0; program.debugger && index < extra; index++) numbers()[strands + index] = dd_u32(created + index);
  strands += extra;
  created += extra;
  places.clear();
}

void Store::unpack(const char *records, Size count, Size first) {
  for (Size column = 0; column < program.columns.count; column++) {
    const char *from = records + program.columns[column].offset;
    char *to = at(column, first);
    withWidth(widths[column], [=, stride = Size(program.stateBytes)](auto width) {
      for (Size index = 0; index < count; index++) memcpy(to + index * width, from + index * stride, width);
    });
  }
  memset(status() + first, DD_ACTIVE, count);
}

void Store::kill(Size strand) {
  status()[strand] = DD_DEAD;
  for (Size column = 0; column < program.columns.count; column++) {
    if (program.columns[column].elementBytes) freeSequence(sequence(column, strand));
  }
}

void Store::swap(Size a, Size b) {
  for (Size column = 0; column < memory.size(); column++) {
    char *first = at(column, a), *second = at(column, b);
    for (Size byte = 0, width = widths[column]; byte < width; byte++) exchange(first[byte], second[byte]);
  }
  places.clear();
}

void Store::truncate(Size count) {
  strands = count;
  places.clear();
}

// Copies the values of the strands in a set from `begin` to just before `end`, and gives their bytes. Whether a strand
// is in the set cannot be predicted, so each is copied, and overwritten by the next if it is not.
static Size copySet(char *to, const char *column, Size bytes, const unsigned char *status, int set, Size begin,
                    Size end) {
  Size written = 0;
  withWidth(bytes, [&written, to, column, status, set, begin, end](auto width) {
    Size kept = 0;
    for (Size strand = begin; strand < end; strand++) {
      int isKept = isInSet(status[strand], set);
      memmove(to + kept * width, column + strand * width, width);
      kept += isKept;
    }
    written = kept * width;
  });
  return written;
}

void Store::dropDead(Pool &pool) {
  const void *firstDead = memchr(status(), DD_DEAD, strands);
  if (!firstDead) return;
  Size begin = static_cast<const unsigned char *>(firstDead) - status(), statusColumn = program.columns.count;
  auto closeUp = [&](Size column) {
    return copySet(at(column, begin), addresses[column], widths[column], status(), DD_SET_ALL, begin, strands);
  };
  pool.run(memory.size(), [&](unsigned, Size column) {
    if (column != statusColumn) closeUp(column);
  });
  truncate(begin + closeUp(statusColumn));
}

constexpr Size PieceBytes = 256 << 10;

// Most of the time of a copy into fresh memory goes to its first touches, which threads can share.
constexpr Size TaskBytes = 2 << 20;

static void writeShared(const char *from, Size bytes, Sink &sink, Pool &pool) {
  char *to = sink.claim(bytes).address;
  if (!to) return sink.write(from, bytes);
  pool.run(divideUp(bytes, TaskBytes), [&](unsigned, Size task) {
    const Size begin = task * TaskBytes;
    memcpy(to + begin, from + begin, lesser(TaskBytes, bytes - begin));
  });
}

void Store::readColumn(int column, int set, Sink &sink, Pool &pool) const {
  Size width = widths[column];
  if (width == 0) return;
  bool isWhole = true;
  for (int other = DD_ACTIVE; other <= DD_DEAD; other++) {
    isWhole = isWhole && (isInSet(other, set) || !memchr(status(), other, strands));
  }
  if (isWhole) return writeShared(addresses[column], strands * width, sink, pool);
  Size stride = divideUp(PieceBytes, width);
  List<char> piece(stride * width);
  for (Size begin = 0; begin < strands; begin += stride) {
    Size end = lesser(begin + stride, strands);
    sink.write(piece.data(), copySet(piece.data(), addresses[column], width, status(), set, begin, end));
  }
}

void Store::readElements(int column, int set, Sink &sink, Pool &pool) const {
  const auto bytesAt = [&](Size strand) {
    return isInSet(status()[strand], set) ? Size(sequence(column, strand).length) * program.columns[column].elementBytes : 0;
  };
  struct Start {
    Size strand, offset;
  };
  List<Start> starts;
  Size total = 0;
  for (Size strand = 0; strand < strands; total += bytesAt(strand++)) {
    if (total >= starts.size() * TaskBytes) starts.push({strand, total});
  }
  starts.push({strands, total});
  if (char *to = sink.claim(total).address) {
    return pool.run(starts.size() - 1, [&](unsigned, Size task) {
      for (Start at = starts[task]; at.strand < starts[task + 1].strand; at.offset += bytesAt(at.strand++)) {
        if (Size bytes = bytesAt(at.strand)) memcpy(to + at.offset, elementsOf(sequence(column, at.strand)), bytes);
      }
    });
  }

  List<char> piece;
  auto flush = [&] {
    sink.write(piece.data(), piece.size());
    piece.clear();
  };
  for (Size strand = 0; strand < strands; strand++) {
    dd_seq value = sequence(column, strand);
    Size bytes = bytesAt(strand);
    if (piece.size() + bytes > PieceBytes) flush();
    if (bytes > PieceBytes) sink.write(elementsOf(value), bytes);
    else piece.append(elementsOf(value), bytes);
  }
  flush();
}

dd_u32 Store::placeOf(Size number) {
  if (places.size() == 0) {
    places.resize(created);
    places.fillBytes(0xff);
    for (Size strand = 0; strand < strands; strand++) places[numbers()[strand]] = dd_u32(strand);
  }
  return places[number];
}

}  // namespace dd
