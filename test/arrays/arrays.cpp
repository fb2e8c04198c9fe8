// Arrays as a front such as Python's uses them: wrapped, shared, converted, and written with their geometry.
#include <initializer_list>

#include "expect.h"
#include "io/formats.h"
#include "io/load.h"

using namespace dd;

static const ImageType Vectors = {3, 3, SampleType::Float32, false, "image(3)[3]"};
static int released = 0;

static float at(const Array &image, int index) { return reinterpret_cast<const float *>(image.samples)[index]; }

// Two vectors along x, in an oblique RAS volume.
static ArrayHeader volume(bool componentsLast) {
  ArrayHeader header;
  header.geometry = {Space::RAS, LengthUnit::Unknown, 3, false, true, {0.1, -2, 3}};
  if (!componentsLast) header.addAxis(3, AxisKind::Vector);
  for (int index = 0; index < 3; index++) {
    ArrayAxis &axis = header.addAxis(index == 0 ? 2 : 1, AxisKind::Space);
    axis.hasDirection = true;
    axis.direction[(index + 1) % 3] = index + 2;
  }
  if (componentsLast) header.addAxis(3, AxisKind::Vector);
  return header;
}

static void sharesWhatFits() {
  const float samples[] = {1, 2, 3, 4, 5, 6};
  const dd_i64 strides[] = {12, 0, 0, 4};
  {
    Array wrapped = Array::wrap(volume(true), samples, strides, Memory::Borrowed, [](void *) { released++; });
    Array image = loadImage({nullptr, wrapped}, Vectors, "v");
    wrapped = Array();
    EXPECT(image.samples == reinterpret_cast<const char *>(samples) && released == 0);
    Array flipped = inSpace(image, Space::LPS);
    EXPECT(flipped.memory() == Memory::Heap && at(flipped, 3) == -4 && at(flipped, 5) == 6 && samples[3] == 4);
    Array back = inSpace(flipped, Space::RAS);
    EXPECT(at(back, 3) == 4 && at(flipped, 3) == -4);
    const char *own = flipped.samples;
    EXPECT(inSpace(moved(flipped), Space::RAS).samples == own);
  }
  EXPECT(released == 1);
}

static void convertsTheRest() {
  const short samples[] = {6, 3, 5, 2, 4, 1};
  const dd_i64 backwards[] = {-2, 0, 0, -4};
  ArrayHeader header = volume(true);
  header.type = SampleType::Int16;
  Array image = loadImage({nullptr, Array::wrap(header, samples + 5, backwards, Memory::Borrowed)}, Vectors, "v");
  for (int index = 0; index < 6; index++) EXPECT(at(image, index) == index + 1);
}

static void geometrySurvivesFiles() {
  const float samples[] = {1, 2, 3, 4, 5, 6};
  struct : OutgoingArray {
    void send(Sink &sink) override { sink.write(bytes, header.bytes()); }
    const float *bytes;
  } out;
  out.bytes = samples;
  out.header = volume(false);
  out.header.axes[0].kind = AxisKind::List;
  out.header.geometry.frame[0][1] = 0.5;
  double expected[3][4], found[3][4];
  worldToIndex(out.header, expected);
  for (const char *name : {"a.nrrd", "a.nhdr", "a.vtk"}) {
    OutputFiles files;
    formatFor(name, out.header).write(out, name, files);
    files.commit();
    FileNames opened;
    Array image = loadImage({name, {}}, Vectors, "v", &opened);
    worldToIndex(image, found);
    for (int entry = 0; entry < 12; entry++) EXPECT(found[entry / 4][entry % 4] == expected[entry / 4][entry % 4]);
    EXPECT(at(image, 4) == 5 && (opened.after(opened.first()) != nullptr) == hasEnding(name, ".nhdr"));
    if (!hasEnding(name, ".vtk")) EXPECT(image.geometry.space == Space::RAS && image.geometry.frame[0][1] == 0.5);
  }
}

int main() {
  sharesWhatFits();
  convertsTheRest();
  geometrySurvivesFiles();
}
