// Tells the compiler what an image looks like, through the reader that a program would use: `describe IMAGE RESULT`
// writes a NRRD header with the image's type and axes, or else a line that says what is wrong with it.
#include "core/error.h"
#include "io/formats.h"
#include "io/nrrd-header.h"

using namespace dd;

// Formats give a 2-D image a third axis of one sample, and a type that is not declared should not have that.
static ArrayHeader withoutAxesOfOne(const ArrayHeader &file) {
  ArrayHeader header = file;
  header.rank = 0;
  for (int axis = 0; axis < file.rank; axis++) {
    if (file.axes[axis].size != 1) header.addAxis(0) = file.axes[axis];
  }
  if (header.rank == 0) header.addAxis(1);
  // A bare array with more axes than an image has holds the components on its fastest.
  if (header.rank == 4 && header.axes[0].kind == AxisKind::Unknown) header.axes[0].kind = AxisKind::List;
  return header;
}

int main(int, char **words) {
  Text result;
  try {
    Text path;
    InputFile file(addPathOf(path, words[1]).string());
    Choices choices(choicesIn(words[1]));
    Owned<Reader> reader(openReader(file, {SampleType::Float64, 0, nullptr, &choices}));
    applyChoices(choices, reader->header);
    addNrrdHeader(result, withoutAxesOfOne(reader->header));
  } catch (const Error &error) {
    result.add(error.message);
  }
  OutputFile file(words[2]);
  file.write(result);
  file.commit();
}
