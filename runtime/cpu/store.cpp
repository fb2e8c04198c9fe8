// Grows, reorders and reads out the columns.
#include "cpu/store.h"

#include <string.h>

#include "core/values.h"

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

// The living strands of a stretch are listed once, and then copied column by column.
constexpr Size StretchStrands = 2048;
// Threads share the work by copying into a second set of columns. A larger state does without, to save that memory.
constexpr Size MostDoubledBytes = 128 << 20;

// Copies the living strands of a stretch to the place `to` in the target's columns, and gives their number.
// The target may be the store's own columns, if `to` is not past the stretch's start.
Size Store::copyLiving(Size stretch, char *const *target, Size to, Size firstColumn, Size endColumn) const {
  const Size begin = stretch * StretchStrands, length = lesser(StretchStrands, strands - begin);
  const unsigned char *statuses = status() + begin;
  unsigned short living[StretchStrands];
  Size count = 0;
#pragma GCC unroll 4
  for (Size offset = 0; offset < length; offset++) {
    living[count] = static_cast<unsigned short>(offset);
    count += statuses[offset] != DD_DEAD;
  }
  for (Size column = firstColumn; column < endColumn; column++) {
    char *into = target[column] + to * widths[column];
    const char *from = at(column, begin);
    if (into == from && count == length) continue;
    withWidth(widths[column], [into, from, count, &living](auto width) {
#pragma GCC unroll 4
      for (Size index = 0; index < count; index++) memmove(into + index * width, from + living[index] * width, width);
    });
  }
  return count;
}

// Adding up a word of bytes at a time is several times faster than the loop that a compiler makes at -O2.
static Size countDead(const unsigned char *status, Size count) {
  static_assert(DD_ACTIVE == 0 && DD_STABLE == 1 && DD_DEAD == 2, "only the dead have the second bit");
  constexpr dd_u64 Ones = 0x0101010101010101;
  Size dead = 0, at = 0;
  for (; at + 8 <= count; at += 8) dead += (loadAs<dd_u64>(status + at) >> 1 & Ones) * Ones >> 56;
  for (; at < count; at++) dead += status[at] == DD_DEAD;
  return dead;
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
    starts[stretch] = length - countDead(status() + begin, length);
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
