// The function of diderot.h that writes a host's arrays to files.
#include "io/shapes.h"
#include "module/arrays.h"
#include "module/handles.h"

using namespace dd;

// The array stays the host's to release.
static Array lend(diderot_array given) {
  if (given.is_on_device) fail("an array on a device cannot be saved; download it first");
  given.release = nullptr;
  return borrowArray(given);
}

namespace {

// Streams a host's array in any layout.
class LentArray final : public OutgoingArray {
 public:
  explicit LentArray(const diderot_array &given) : array(lend(given)) { header = array; }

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

static void saveArray(const diderot_array &given, const char *path, OutputFiles &files) {
  LentArray array(given);
  const OutputFormat &format = formatFor(path, array.header);
  if (array.header.count() == 0 && !format.canBeEmpty) fail("cannot write \"%s\": such a file cannot be empty", path);
  format.write(array, path, files);
}

static Array denseArray(const diderot_array *given) {
  const Array array = given ? lend(*given) : Array();
  return !array || array.isDense() ? array : array.copy();
}

static void saveShape(const ShapeFormat &format, Span<const diderot_named_output> outputs, const diderot_array *world,
                      const char *path, OutputFiles &files) {
  Objects<Result> results(outputs.count);
  for (Size index = 0; index < outputs.count; index++) {
    const diderot_named_output &output = outputs[index];
    required(output.values, "an output's array");
    results[index] = {&required(output.name, "an output's name"), denseArray(output.values), denseArray(output.lengths)};
  }
  const ArrayHeader reference = world && world->rank > 0 ? headerOf(*world) : ArrayHeader();
  if (reference.rank != 0 && reference.rank != 4) fail("the world is not one that diderot_run_world gives");
  const Space space = world && world->space ? anatomicalSpaceNamed(world->space) : Space::None;
  writeShape(format, {{results.begin(), results.size()}, space, reference.rank > 0 ? &reference : nullptr}, 0, path, files);
}

diderot_status diderot_save(const char *path, const diderot_named_output *outputs, int count, const diderot_array *world) {
  return attempt([&] {
    if (!outputs || count < 1) fail("there is no output to save");
    const diderot_array &values = required(outputs->values, "an output's array");
    OutputFiles files;
    if (const ShapeFormat *format = shapeFormatFor(&required(path, "the path"), headerOf(values), outputs->lengths)) {
      saveShape(*format, {outputs, Size(count)}, world, path, files);
    } else if (outputs->lengths) {
      saveArray(*outputs->lengths, Text().add(path).add("-len.nrrd").string(), files);
      saveArray(values, Text().add(path).add("-data.nrrd").string(), files);
    } else {
      saveArray(values, path, files);
    }
    files.commit();
  });
}
