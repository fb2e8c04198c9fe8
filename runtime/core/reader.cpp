// Moves samples from a reader to their places.
#include "core/reader.h"

namespace dd {

void SerialReader::readInto(char *to, SampleType type, const dd_i64 *strides) {
  ArrayHeader converted = header;
  converted.type = type;
  Array target = Array::wrap(converted, to, strides, Memory::Borrowed);
  Size total = header.count();
  bool isDense = target.isDense();
  if (total == 0) return;
  if (isDense && type == header.type) return read(to, total);

  constexpr Size Piece = 16384;
  List<char> stored(Piece * bytesOf(header.type)), piece(isDense ? 0 : Piece * bytesOf(type));
  for (Size done = 0; done < total; done += Piece) {
    Size count = lesser(Piece, total - done);
    read(stored.data(), count);
    convertSamples(stored.data(), header.type, isDense ? to + done * bytesOf(type) : piece.data(), type, count);
    if (!isDense) target.scatter(done, count, piece.data());
  }
}

void MemoryReader::read(char *to, Size count) {
  array.gather(done, count, to);
  done += count;
}

}  // namespace dd
