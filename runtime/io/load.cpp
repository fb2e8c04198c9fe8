// Opens a source with its format's reader, and says in any failure what was being loaded.
#include "io/load.h"

#include "core/error.h"
#include "io/formats.h"

namespace dd {

static void addAll(FileNames &to, const FileNames &from) {
  for (const char *name = from.first(); name; name = from.after(name)) to.add(name);
}

template <class Use>
static void withReader(const ArraySource &source, Wanted wanted, const char *what, const char *name,
                       FileNames *opened, Use use) {
  Owned<InputFile> file;
  Text path;
  try {
    if (!source.path && !source.array) fail("it is empty");
    if (source.path) file.reset(new InputFile(addPathOf(path, source.path).string()));
    Choices choices(source.path ? choicesIn(source.path) : source.choices);
    wanted.choices = &choices;
    Owned<Reader> reader(file ? openReader(*file, wanted) : new MemoryReader(source.array));
    applyChoices(choices, reader->header);
    if (file && opened) {
      opened->add(file->path);
      addAll(*opened, file->dataFiles);
    }
    use(*reader);
    if (file) file->finish();
  } catch (const Error &error) {
    Text subject;
    subject.add(what);
    if (source.path) subject.format(" \"%s\"", source.path);
    if (name) subject.format(" for \"%s\"", name);
    fail("cannot load the %s: %s", subject.string(), file && file->damage() ? file->damage() : error.message);
  }
}

Array loadImage(const ArraySource &source, const ImageType &type, const char *name, FileNames *opened) {
  Array image;
  Wanted wanted = {type.sample, 0, &type};
  withReader(source, wanted, "image", name, opened, [&](Reader &reader) { image = readImage(reader, type); });
  return image;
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

dd_seq loadSequence(const ArraySource &source, const ElementType &type, const char *name) {
  dd_seq sequence = {};
  if (!source.path && !source.array) return sequence;
  try {
    withReader(source, {type.sample, type.components}, "sequence", name, nullptr, [&](Reader &reader) {
      if (reader.header.count() == 0) return;
      int along = elementAxis(reader.header, type), bytes = bytesOf(type.sample);
      reader.checkLength();
      sequence = allocateSequence(reader.header.axes[along].size, type.components * bytes);
      dd_i64 strides[2] = {bytes, bytes};
      strides[along] *= type.components;
      reader.readInto(elementsOf(sequence), type.sample, strides);
    });
  } catch (...) {
    freeSequence(sequence);
    throw;
  }
  return sequence;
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
    addAll(names, file.dataFiles);
  } catch (const Error &) {
    // The load reports it.
  }
}

}  // namespace dd
