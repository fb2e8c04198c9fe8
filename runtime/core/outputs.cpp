// Gives each output its axes and its samples.
#include "core/outputs.h"

#include "core/values.h"

namespace dd {

static ArrayHeader componentAxisOf(const Description &program, const DataType &type) {
  ArrayHeader header;
  header.type = sampleTypeOf(program, type.scalar);
  AxisKind kind = isMatrix(type) ? AxisKind::Matrix : type.axis == Axis::List ? AxisKind::List : AxisKind::Vector;
  if (type.axis != Axis::None) header.addAxis(type.components, kind);
  return header;
}

ArrayHeader outlineOf(const Description &program, const NamedState &output) {
  ArrayHeader header = componentAxisOf(program, output.type);
  for (int axis = program.grid ? program.axes : 1; axis > 0; axis--) header.addAxis(1, program.grid ? AxisKind::Space : AxisKind::List);
  return header;
}

// A program's values are in world coordinates, so they need no measurement frame.
static void placeOnVoxels(ArrayHeader &header, const ArrayHeader &image, Size stride) {
  header.geometry = image.geometry;
  header.geometry.hasTime = false;
  __builtin_memcpy(header.geometry.frame, Geometry().frame, sizeof header.geometry.frame);
  for (int fromEnd = 1; fromEnd < image.rank; fromEnd++) {
    ArrayAxis &axis = header.axes[header.rank - fromEnd];
    const Size size = axis.size;
    axis = image.axes[image.rank - fromEnd];
    axis.size = size;
    axis.kind = AxisKind::Space;
    axis.spacing *= double(stride);
    for (double &coordinate : axis.direction) coordinate *= double(stride);
  }
}

static void addStrandAxes(ArrayHeader &header, Run &run, int set) {
  if (!run.program.grid) return void(header.addAxis(run.counts().of(set), AxisKind::List));
  for (int axis = run.program.axes - 1; axis >= 0; axis--) header.addAxis(run.gridSizes()[axis], AxisKind::Space);
  if (run.program.voxels >= 0) placeOnVoxels(header, run.createdGlobals().headerOf(run.program.voxels), run.stride);
}

template <class Send> static void deliver(OutputReceiver &receiver, Part part, const ArrayHeader &header, Send send) {
  struct Streamed final : OutgoingArray {
    explicit Streamed(Send &sender) : sender(sender) {}
    void send(Sink &sink) override {
      if (header.count() > 0) sender(sink);
    }
    Send &sender;
  } array(send);
  array.header = header;
  receiver.receive(part, array);
}

// Turns a column of sequences into each one's offset and length.
class LengthSink final : public Sink {
 public:
  LengthSink(Sink &next, const char *name) : next(next), name(name) {}

  void write(const void *bytes, Size count) override {
    const dd_seq *sequences = static_cast<const dd_seq *>(bytes);
    dd_i32 pairs[1024][2];
    for (Size left = count / sizeof(dd_seq); left > 0;) {
      Size piece = lesser<Size>(left, 1024);
      for (Size index = 0; index < piece; index++, sequences++) {
        pairs[index][0] = dd_i32(elements);
        elements += pairs[index][1] = sequences->length;
      }
      if (elements > MaxSequenceLength) fail("the output \"%s\" has more elements than its 32-bit offsets can count", name);
      next.write(pairs, piece * sizeof pairs[0]);
      left -= piece;
    }
  }

  Size elements = 0;

 private:
  Sink &next;
  const char *name;
};

void sendOutput(Run &run, const NamedState &output, int set, OutputReceiver &receiver) {
  auto sendColumn = [&](Sink &sink) { run.informedStrands().readColumn(output.column, set, sink); };
  ArrayHeader values = componentAxisOf(run.program, output.type);
  if (!output.type.dynamic) {
    addStrandAxes(values, run, set);
    return deliver(receiver, Part::Values, values, sendColumn);
  }
  ArrayHeader lengths;
  lengths.type = SampleType::Int32;
  lengths.addAxis(2, AxisKind::Vector);
  addStrandAxes(lengths, run, set);
  Size elements = 0;
  deliver(receiver, Part::Lengths, lengths, [&](Sink &sink) {
    LengthSink pairs(sink, output.name);
    sendColumn(pairs);
    elements = pairs.elements;
  });
  values.addAxis(elements, AxisKind::List);
  deliver(receiver, Part::Elements, values, [&](Sink &sink) { run.strands().readElements(output.column, set, sink); });
}

void sendElements(const Description &program, const DataType &type, const List<char> &elements,
                  OutputReceiver &receiver) {
  ArrayHeader header = componentAxisOf(program, type);
  header.addAxis(elements.size() / greater(bytesOf(program, type), 1), AxisKind::List);
  deliver(receiver, Part::Elements, header, [&](Sink &sink) { sink.write(elements.data(), elements.size()); });
}

}  // namespace dd
