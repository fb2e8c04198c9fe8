// Collects slabs, and picks components out of them.
#include "io/formats/planes.h"

#include "core/budget.h"

namespace dd {

Size mostHeldBytes(const ArrayHeader &header) {
  constexpr Size Enough = 64 << 20;
  return header.bytes() <= SurelyFits ? Enough : lesser(Enough, Budget::measure().limit / 8);
}

void sendSlabs(OutgoingArray &array, Size length, void (*use)(void *, const char *, Size), void *context) {
  struct Collector final : Sink {
    void write(const void *bytes, Size count) override {
      for (const char *from = static_cast<const char *>(bytes), *end = from + count; from < end;) {
        Size taken = lesser<Size>(end - from, slabBytes - slab.size());
        slab.append(from, taken);
        from += taken;
        if (slab.size() == slabBytes) flush();
      }
    }
    void flush() {
      if (slab.size() > 0) use(context, slab.data(), slab.size() / valueBytes);
      slab.clear();
    }

    void (*use)(void *, const char *, Size);
    void *context;
    Size valueBytes, slabBytes;
    List<char> slab;
  } collector;
  collector.use = use;
  collector.context = context;
  collector.valueBytes = componentsOf(array.header) * bytesOf(array.header.type);
  collector.slab.reserve(collector.slabBytes = length * collector.valueBytes);
  array.send(collector);
  collector.flush();
}

void copyComponent(const ArrayHeader &header, const char *values, Size component, Size count, char *to) {
  int bytes = bytesOf(header.type);
  copyRun(to, bytes, values + component * bytes, componentsOf(header) * bytes, count, bytes);
}

// Each pass streams one component, and holds back as many of the next as fit.
void sendComponentByComponent(OutgoingArray &array, Sink &sink) {
  constexpr Size Piece = 4096;
  const ArrayHeader &header = array.header;
  Size components = componentsOf(header), bytes = bytesOf(header.type), planeBytes = header.bytes() / components;
  if (components == 1) return array.send(sink);
  const Size most = mostHeldBytes(header);
  List<char> piece(Piece * bytes), held;
  for (Size first = 0, more; first < components; first += 1 + more) {
    more = lesser(most / planeBytes, components - first - 1);
    held.resize(more * planeBytes);
    Size done = 0;
    forEachSlab(array, Piece, [&](const char *values, Size count) {
      copyComponent(header, values, first, count, piece.data());
      sink.write(piece.data(), count * bytes);
      for (Size next = 0; next < more; next++)
        copyComponent(header, values, first + 1 + next, count, &held[next * planeBytes + done * bytes]);
      done += count;
    });
    sink.write(held.data(), held.size());
  }
}

}  // namespace dd
