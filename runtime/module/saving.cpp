// The functions of diderot.h that write a host's arrays to files.
#include "io/formats.h"
#include "module/arrays.h"
#include "module/handles.h"

using namespace dd;

namespace {

// Streams a host's array in any layout. It stays the host's to release.
class LentArray final : public OutgoingArray {
 public:
  explicit LentArray(diderot_array given) {
    given.release = nullptr;
    header = array = borrowArray(given);
  }

  void send(Sink &sink) override {
    // A piece holds whole values.
    const Size total = header.count(), components = greater<Size>(componentsOf(header), 1);
    const Size step = divideUp(1 << 16, components) * components;
    List<char> piece(step * bytesOf(header.type));
    for (Size done = 0; done < total; done += step) {
      const Size count = lesser(step, total - done);
      array.gather(done, count, piece.data());
      sink.write(piece.data(), count * bytesOf(header.type));
    }
  }

 private:
  Array array;
};

}  // namespace

diderot_status diderot_array_save(const diderot_array *given, const char *path) {
  return attempt([&] {
    LentArray array(required(given, "the array"));
    const OutputFormat &format = formatFor(&required(path, "the path"), array.header);
    if (array.header.count() == 0 && !format.canBeEmpty) fail("cannot write \"%s\": such a file cannot be empty", path);
    OutputFiles files;
    format.write(array, path, files);
    files.commit();
  });
}
