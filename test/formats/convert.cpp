// Loads an image and writes it in another format: convert FROM DIMENSION COMPONENTS TYPE TO...
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/formats.h"
#include "io/load.h"

using namespace dd;

struct Outgoing final : OutgoingArray {
  explicit Outgoing(const Array &image) : image(image) {
    header = image;
    if (image.axes[0].size > 1) return;
    header.rank--;
    for (int axis = 0; axis < header.rank; axis++) header.axes[axis] = image.axes[axis + 1];
  }

  // In pieces that end within rows and slices, as a run's do.
  void send(Sink &sink) override {
    Size piece = 1001 * image.axes[0].size * bytesOf(image.type), bytes = image.bytes();
    for (Size done = 0; done < bytes; done += piece) sink.write(image.samples + done, lesser(piece, bytes - done));
  }

  const Array &image;
};

int main(int count, char **words) {
  try {
    int components = atoi(words[3]), sample = 0;
    while (strcmp(nameOf(SampleType(sample)), words[4]) != 0) sample++;
    Array image = loadImage({words[1], {}},
                            {atoi(words[2]), components, SampleType(sample), components == 9, "the type"}, nullptr);
    Outgoing array(image);
    OutputFiles files;
    for (int word = 5; word < count; word++) formatFor(words[word], array.header).write(array, words[word], files);
    files.commit();
  } catch (const Error &error) {
    fprintf(stderr, "%s\n", error.message);
    return 3;
  }
}
