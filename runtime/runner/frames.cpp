// Writes outputs as bare samples, and measures their ranges on the way. The page needs the range of a whole volume or
// film before it has fetched more than one slice, so that colours and scale hold still.
#include "runner/frames.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/outputs.h"
#include "runner/channel.h"

namespace dd {

namespace {

struct Range {
  void add(double value) {
    if (!__builtin_isfinite(value)) return;
    low = lesser(low, value);
    high = greater(high, value);
  }
  void describe(Text &json) const { addJsonNumber(addJsonNumber(json.add("["), low).add(","), high).add("]"); }

  double low = __builtin_inf(), high = -__builtin_inf();
};

class SampleSink final : public Sink {
 public:
  SampleSink(int file, Size &written, SampleType type, Size components)
      : file(file), written(written), type(type), ranges(components) {}

  void write(const void *bytes, Size count) override {
    if (type == SampleType::Float32) measure<float>(bytes, count);
    else if (type == SampleType::Float64) measure<double>(bytes, count);
    else if (type == SampleType::Int32) measure<dd_i32>(bytes, count);
    else if (type == SampleType::Int64) measure<dd_i64>(bytes, count);
    else measure<unsigned char>(bytes, count);
    for (const char *from = static_cast<const char *>(bytes); count > 0;) {
      const ssize_t done = pwrite(file, from, count, written);
      if (done < 0 && errno == EINTR) continue;
      if (done < 0) fail("cannot keep the result in the temporary folder: %s", strerror(errno));
      from += done;
      written += done;
      count -= done;
    }
  }

  void describe(Text &json) const {
    json.add(",\"ranges\":[");
    for (const Range &range : ranges) range.describe(json.add(&range == ranges.begin() ? "" : ","));
    Range{__builtin_sqrt(squares.low), __builtin_sqrt(squares.high)}.describe(json.add("],\"lengths\":"));
  }

 private:
  template <class T> void measure(const void *bytes, Size count) {
    const Size components = ranges.size();
    const T *const first = static_cast<const T *>(bytes), *const end = first + count / sizeof(T);
    for (Size component = 0; component < components; component++) {
      Range range = ranges[component];
      for (const T *value = first; value < end; value += components) range.add(double(value[component]));
      ranges[component] = range;
    }
    if (components < 2) return;
    Range range = squares;
    for (const T *value = first; value < end; value += components) {
      double sum = 0;
      for (Size component = 0; component < components; component++) sum += double(value[component]) * value[component];
      range.add(sum);
    }
    squares = range;
  }

  int file;
  Size &written;
  SampleType type;
  Objects<Range> ranges;  // of each component
  Range squares;          // of each value's length
};

const char *sampleName(SampleType type) {
  if (isReal(type)) return bytesOf(type) == 4 ? "f32" : "f64";
  return bytesOf(type) == 1 ? "bool" : bytesOf(type) == 4 ? "i32" : "i64";
}

double spacingOf(const ArrayAxis &axis) {
  const double *step = axis.direction;
  const double spacing = axis.hasDirection ? __builtin_hypot(__builtin_hypot(step[0], step[1]), step[2]) : axis.spacing;
  return __builtin_isnormal(spacing) ? __builtin_fabs(spacing) : 1;
}

class ArrayWriter final : public OutputReceiver {
 public:
  ArrayWriter(int file, Size &written, const DataType &type, Text &json)
      : file(file), written(written), type(type), json(json) {}

  void receive(Part part, OutgoingArray &array) override {
    const ArrayHeader &header = array.header;
    const bool hasComponentAxis = part == Part::Lengths || type.axis != Axis::None;
    const Size components = hasComponentAxis ? header.axes[0].size : 1;
    json.format(",\"%s\":{\"offset\":%lu,\"sample\":\"%s\",\"components\":%lu,\"sizes\":[",
                part == Part::Lengths ? "lines" : "array", written, sampleName(header.type), components);
    for (int axis = hasComponentAxis; axis < header.rank; axis++) {
      json.format(axis + 1 < header.rank ? "%lu," : "%lu", header.axes[axis].size);
    }
    json.add("],\"spacings\":[");
    for (int axis = hasComponentAxis; axis < header.rank; axis++) {
      addJsonNumber(json, spacingOf(header.axes[axis])).add(axis + 1 < header.rank ? "," : "");
    }
    SampleSink sink(file, written, header.type, components);
    array.send(sink);
    sink.describe(json.add("]"));
    json.add("}");
  }

 private:
  int file;
  Size &written;
  const DataType &type;
  Text &json;
};

}  // namespace

Frames::Frames(const char *path) : file(open(path, O_WRONLY | O_CLOEXEC)) {
  if (file < 0) fail("cannot open the file for the result: %s", strerror(errno));
}

Frames::~Frames() {
  for (Description *description : descriptions) delete description;
  close(file);
}

void Frames::add(Run &run, Size step) {
  Owned<Description> frame(new Description{{}, written, 0});
  Text &json = frame->json.add("{");
  if (step != FinalFrame) json.format("\"step\":%lu,", step);
  json.add("\"outputs\":[");
  const char *separator = "";
  for (const NamedState &output : run.program.namedState) {
    if (!output.output) continue;
    addJsonString(json.add(separator).add("{\"name\":"), output.name);
    ArrayWriter writer(file, written, output.type, json);
    sendOutput(run, output, step == FinalFrame ? outputSet(run.program) : int(DD_SET_ALL), writer);
    json.add("}");
    separator = ",";
  }
  json.add("]}");
  frame->end = written;
  descriptions.reserve(descriptions.size() + 1);
  descriptions.push(frame.release());
}

void Frames::thin() {
  for (Size index = 1; index < descriptions.size(); index++) {
    const Description *dropped = descriptions[index];
    // A file system that cannot make holes only keeps the space a little longer.
    [[maybe_unused]] const int failed =
        fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, dropped->first, dropped->end - dropped->first);
    delete dropped;
    descriptions.remove(index);
  }
}

void Frames::describeInto(Text &json) {
  json.add("[");
  for (Description *&description : descriptions) {
    json.add(&description == descriptions.begin() ? "" : ",").add(description->json.string());
  }
  json.add("]");
  for (Description *description : descriptions) delete description;
  descriptions.clear();
}

}  // namespace dd
