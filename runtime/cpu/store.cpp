// Grows, reorders and reads out the columns.
#include "cpu/store.h"

#include <string.h>

#include "core/values.h"
#include "cpu/sieve.h"

namespace dd {

Store::Store(const Program &program)
    : program(program),
      memory(program.columns.count + 1 + program.debugger),
      spare(memory.size()),
      addresses(memory.size()) {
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
    if (program.columns[column].bits & DD_COLUMN_BLANK) continue;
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

void Store::fillBlanks() {
  for (Size column = 0; column < program.columns.count; column++) {
    for (Size strand = 0; (program.columns[column].bits & DD_COLUMN_BLANK) && strand < strands; strand++) {
      if (status()[strand] == DD_ACTIVE) memset(at(column, strand), 0, widths[column]);
    }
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

constexpr Size StretchStrands = Sieve::MostStrands;
// Threads share the work by copying into a second set of columns. A larger state does without, to save that memory.
constexpr Size MostDoubledBytes = 128 << 20;

// Copies the living strands of a stretch to the place `to` in the target's columns, and gives their number.
// The target may be the store's own columns, if `to` is not past the stretch's start.
Size Store::copyLiving(Size stretch, char *const *target, Size to, Size firstColumn, Size endColumn) const {
  const Size begin = stretch * StretchStrands, length = lesser(StretchStrands, strands - begin);
  const Sieve living(status() + begin, length, DD_SET_ALL);
  const bool areAllActive = !memchr(status() + begin, DD_STABLE, length);
  for (Size column = firstColumn; column < endColumn; column++) {
    char *into = target[column] + to * widths[column];
    const char *from = at(column, begin);
    const bool isBlank = column < program.columns.count && (program.columns[column].bits & DD_COLUMN_BLANK);
    if ((into == from && living.count() == length) || (isBlank && areAllActive)) continue;
    if (column == program.columns.count && areAllActive) memset(into, DD_ACTIVE, living.count());
    else living.copy(into, from, widths[column]);
  }
  return living.count();
}

void Store::dropDead(Pool &pool) {
  const Size stretches = divideUp(strands, StretchStrands), columns = memory.size();
  const auto closeUp = [&](Size firstColumn, Size endColumn) {
    Size kept = 0;
    for (Size stretch = 0; stretch < stretches; stretch++) {
      kept += copyLiving(stretch, addresses.data(), kept, firstColumn, endColumn);
    }
    return kept;
  };
  if (pool.size == 1 || stretches < 4) return truncate(closeUp(0, columns));
  if (strands * program.stateBytes > MostDoubledBytes) {
    const Size statusColumn = program.columns.count;
    pool.run(columns, [&](unsigned, Size column) {
      if (column != statusColumn) closeUp(column, column + 1);
    });
    return truncate(closeUp(statusColumn, statusColumn + 1));
  }

  List<Size> starts(stretches);
  pool.runByThread(stretches, [&](unsigned, Size stretch) {
    const Size begin = stretch * StretchStrands, length = lesser(StretchStrands, strands - begin);
    starts[stretch] = Sieve(status() + begin, length, DD_SET_ALL).count();
  });
  Size kept = 0;
  for (Size &start : starts) exchange(kept, start += kept);
  List<char *> target;
  for (Size column = 0; column < columns; column++) {
    spare[column].resize(strands * widths[column] + 1);
    target.push(spare[column].data());
  }
  pool.runByThread(stretches, [&](unsigned, Size stretch) { copyLiving(stretch, target.data(), starts[stretch], 0, columns); });
  for (Size column = 0; column < columns; column++) memory[column].swap(spare[column]);
  addresses.swap(target);
  truncate(kept);
}

constexpr Size PieceBytes = 256 << 10;

// Most of the time of a copy into fresh memory goes to its first touches, which threads can share.
constexpr Size TaskBytes = 2 << 20;

static void writeShared(const char *from, Size bytes, Sink &sink, Pool &pool) {
  char *to = sink.claim(bytes).address;
  if (!to) return sink.write(from, bytes);
  if (to == from) return;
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
  const Size stride = lesser(divideUp(PieceBytes, width), StretchStrands);
  List<char> piece;
  for (Size begin = 0; begin < strands; begin += stride) {
    const Sieve wanted(status() + begin, lesser(stride, strands - begin), set);
    wanted.copy(piece.extend(wanted.count() * width), at(column, begin), width);
    if (piece.size() < PieceBytes && begin + stride < strands) continue;
    sink.write(piece.data(), piece.size());
    piece.clear();
  }
}

void Store::readElements(int column, int set, Sink &sink, Pool &pool) const {
  const auto bytesAt = [&](Size strand) {
    return isInSet(status()[strand], set) ? Size(sequence(column, strand).length) * program.columns[column].elementBytes : 0;
  };
  Size total = 0;
  for (Size strand = 0; strand < strands; strand++) total += bytesAt(strand);
  char *room = sink.claim(total).address;

  struct Start {
    Size strand, offset;
  };
  List<Start> starts;
  for (Start at = {}; at.strand < strands; at.offset += bytesAt(at.strand++)) {
    if (at.strand == 0 || at.offset - starts.end()[-1].offset >= (room ? TaskBytes : PieceBytes)) starts.push(at);
  }
  const Size tasks = starts.size();
  starts.push({strands, total});
  const auto forSequences = [&](Size firstTask, Size endTask, auto use) {
    for (Start at = starts[firstTask]; at.strand < starts[endTask].strand; at.offset += bytesAt(at.strand++)) {
      if (Size bytes = bytesAt(at.strand)) use(elementsOf(sequence(column, at.strand)), bytes, at.offset);
    }
  };
  const auto pack = [&](char *to, Size firstTask, Size endTask) {
    pool.run(endTask - firstTask, [&](unsigned, Size task) {
      forSequences(firstTask + task, firstTask + task + 1, [&](const char *elements, Size bytes, Size offset) {
        memcpy(to + (offset - starts[firstTask].offset), elements, bytes);
      });
    });
  };
  if (room) return pack(room, 0, tasks);

  // Each thread packs a piece for the next write, unless a long sequence would take too much memory to copy.
  List<char> pieces;
  for (Size first = 0; first < tasks; first += pool.size) {
    const Size end = lesser(first + pool.size, tasks), length = starts[end].offset - starts[first].offset;
    if (length > 2 * pool.size * PieceBytes) {
      forSequences(first, end, [&](const char *elements, Size bytes, Size) { sink.write(elements, bytes); });
      continue;
    }
    pieces.resize(length);
    pack(pieces.data(), first, end);
    sink.write(pieces.data(), length);
  }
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
