// Opens a source, and serves the pages of an image from it for as long as that lives.
#include "io/open-source.h"

#include "core/paged-image.h"

namespace dd {

OpenSource::OpenSource(const ArraySource &source, Wanted wanted, const char *what, const char *name) {
  subject.add(what);
  if (source.path) subject.format(" \"%s\"", source.path);
  if (name) subject.format(" for \"%s\"", name);
  try {
    if (!source.path && !source.array) fail("it is empty");
    if (source.path) stamps.begin(source.path);
    if (source.path) file.reset(new InputFile(addPathOf(path, source.path).string()));
    Choices choices(source.path ? choicesIn(source.path) : source.choices);
    wanted.choices = &choices;
    reader.reset(file ? openReader(*file, wanted) : new MemoryReader(source.array));
    applyChoices(choices, reader->header);
  } catch (const Error &error) {
    failToLoad(error.message);
  }
}

void OpenSource::listFiles(FileNames &names) const {
  if (!file) return;
  names.add(file->path);
  for (const char *name = file->dataFiles.first(); name; name = file->dataFiles.after(name)) names.add(name);
}

void OpenSource::failToLoad(const char *cause) const {
  fail("cannot load the %.*s: %s", int(subject.size()), subject.data(), file && file->damage() ? file->damage() : cause);
}

namespace {

class FileImage final : public ImageSource {
 public:
  FileImage(const Reader &reader, const ImageLayout &layout) : layout(layout) {
    layout.findStrides(strides);
    for (int axis = 0; axis < layout.axes.dimension; axis++) chunkSizes[axis] = reader.chunkSize(layout.axes.spatial[axis]);
  }

  void read(Size first, Size count, char *to) override {
    const ArrayHeader &unmapped = layout.unmapped;
    const Size room = unmapped.axes[0].size, valueBytes = room * bytesOf(unmapped.type);
    List<char> stored;
    char *next = layout.map.changesNothing() ? to : stored.extend(count * valueBytes);
    try {
      for (Size done = 0; done < count;) done += readRegion(first + done, count - done, next + done * valueBytes);
      if (stored.data()) layout.map.apply(stored.data(), room, to, unmapped.type, count);
    } catch (const Error &error) {
      checkUnchanged();
      source->failToLoad(error.message);
    }
  }

  void checkUnchanged() override {
    Text change;
    if (source->stamps.describeChange(change)) source->failToLoad(change.add(" during the run").string());
  }

  Owned<OpenSource> source;

 private:
  // Reads the largest region that the values begin with: a part of a row, some rows, or some planes. Gives its values.
  Size readRegion(Size first, Size count, char *to) const {
    const ArrayHeader &file = source->reader->header;
    Region region;
    for (int axis = 0; axis < file.rank; axis++) region.first[axis] = 0, region.sizes[axis] = file.axes[axis].size;
    Size values = 1, layer = 1;
    for (int place = 0; place < layout.axes.dimension; place++) {
      const int axis = layout.axes.spatial[place];
      const Size size = file.axes[axis].size;
      region.first[axis] = first / layer % size;
      region.sizes[axis] = values < layer ? 1 : greater<Size>(lesser(size - region.first[axis], count / layer), 1);
      values *= region.sizes[axis];
      layer *= size;
    }
    source->reader->readRegion(region, to, layout.unmapped.type, strides);
    return values;
  }

  const ImageLayout layout;
  dd_i64 strides[MostAxes] = {};
};

}  // namespace

Array pageImage(Owned<OpenSource> &source, const ImageLayout &layout) {
  source->stamps.finish(source->file->dataFiles);
  FileImage *file = new FileImage(*source->reader, layout);
  Owned<ImageSource> owner(file);
  const Array image = PagedImage::open(layout.image, owner);
  file->source.reset(source.release());
  return image;
}

}  // namespace dd
