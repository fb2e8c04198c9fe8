// Reads an image whole or pages it, and reads sequences.
#include "io/load.h"

#include "core/budget.h"
#include "core/error.h"
#include "io/open-source.h"

namespace dd {

static bool isWorthPaging(const OpenSource &source, Size bytes, Size mostWhole) {
  if (!source.file || isStandardStream(source.file->path) || bytes <= SurelyFits) return false;
  return bytes > mostWhole || bytes > Budget::measure().room / 4;
}

Array loadImage(const ArraySource &from, const ImageType &type, const char *name, FileNames *opened, Size mostWhole) {
  Owned<OpenSource> source(new OpenSource(from, {type.sample, 0, &type}, "image", name));
  if (opened) source->listFiles(*opened);
  try {
    Reader &reader = *source->reader;
    reader.header.count();
    const ImageLayout layout(reader.header, type);
    if (isWorthPaging(*source, layout.unmapped.bytes(), mostWhole) && reader.offerRegions(layout.axes.components)) {
      return pageImage(source, layout);
    }
    const Array image = readImage(reader, layout);
    if (source->file) source->file->finish();
    return image;
  } catch (const Error &error) {
    source->failToLoad(error.message);
  }
}

// Gives the axis along which the elements lie: the last, unless the kinds say that the last holds the components.
static int elementAxis(const ArrayHeader &header, const ElementType &type) {
  if (header.geometry.dimension > 0) fail("it has a space, so it is an image");
  const ArrayAxis *axes = header.axes;
  bool isTransposed = header.rank == 2 && axes[1].kind > AxisKind::List && axes[0].kind <= AxisKind::List;
  if (header.rank == 1 && type.components == 1) return 0;
  if (header.rank == 2 && axes[isTransposed].size == Size(type.components)) return !isTransposed;
  Text sizes;
  fail("its sizes are %s, but %s needs %d x N: a row of %d for each element", header.describeSizes(sizes), type.text,
       type.components, type.components);
}

dd_seq loadSequence(const ArraySource &from, const ElementType &type, const char *name) {
  dd_seq sequence = {};
  if (!from.path && !from.array) return sequence;
  const OpenSource source(from, {type.sample, type.components}, "sequence", name);
  try {
    Reader &reader = *source.reader;
    if (reader.header.count() > 0) {
      int along = elementAxis(reader.header, type), bytes = bytesOf(type.sample);
      reader.checkLength();
      requireMemory(double(reader.header.count()) * bytes, "its elements", "Split it, and run each part");
      sequence = allocateSequence(reader.header.axes[along].size, type.components * bytes);
      dd_i64 strides[2] = {bytes, bytes};
      strides[along] *= type.components;
      reader.readInto(elementsOf(sequence), type.sample, strides);
    }
    if (source.file) source.file->finish();
    return sequence;
  } catch (const Error &error) {
    freeSequence(sequence);
    source.failToLoad(error.message);
  }
}

void listDataFiles(const char *name, FileNames &names) {
  Text text;
  const char *path = addPathOf(text, name).string();
  if (*choicesIn(name)) names.add(path);
  // Looking into a pipe would take its bytes from the load that follows.
  FileTarget target(path, 0);
  if (target.isDescriptor || !target.exists || !S_ISREG(target.facts.st_mode)) return;
  try {
    InputFile file(path);
    if (file.startsWith("NRRD")) delete openNrrd(file, {});
    else if (isMetaImage(file)) delete openMetaImage(file, {});
    for (const char *data = file.dataFiles.first(); data; data = file.dataFiles.after(data)) names.add(data);
  } catch (const Error &) {
    // The load reports it.
  }
}

}  // namespace dd
