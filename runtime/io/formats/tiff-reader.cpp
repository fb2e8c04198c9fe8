// Reads a stack of TIFF pages, which an OME description may gather from several files.
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/formats/ome-tiff.h"
#include "io/formats/tiff-file.h"
#include "io/packed-reader.h"

namespace dd {

namespace {

struct FoundPage {
  TiffPage layout;
  Size offset, packedOffset;
  bool isSubordinate, beginsArray;
  Size path;  // where its file's path begins in a list of those; 0 for the file that was named
};

struct OtherTiff {
  explicit OtherTiff(const char *path) : file(path), tiff(file) {}

  InputFile file;
  TiffFile tiff;
};

// `path` is empty for the file that was named.
template <class Use> void withTiff(const char *path, Use use) {
  try {
    use();
  } catch (const Error &error) {
    if (!*path) throw;
    fail("its file \"%s\": %s", path, error.message);
  }
}

void addAxesOfPage(TiffStack &stack, const TiffFile &tiff) {
  const TiffPage page = stack.page = tiff.layout();
  Storage &storage = stack.storage;
  bool isReal = page.format == tiff::Real;
  bool isKnown = page.format <= tiff::Real && (page.bits == 16 || page.bits == 32 || page.bits == 64 ||
                                               (!isReal && (page.bits == 1 || page.bits == 8)));
  if (!isKnown)
    fail("its samples have %u bits and the SampleFormat %u, which is not supported", page.bits, page.format);
  storage.isHalf = isReal && page.bits == 16;
  if (isReal && !storage.isHalf) storage.type = page.bits == 32 ? SampleType::Float32 : SampleType::Float64;
  else storage.type = SampleType(2 * __builtin_ctz(greater(page.bits / 8, 1u)) + (page.format != tiff::Signed));
  stack.header.type = storage.isHalf ? SampleType::Float32 : storage.type;
  if (page.samples > 1 && !page.isPlanar) stack.addAxis(page.samples, page.samples, AxisKind::Color);
  stack.x = stack.header.rank;
  stack.addAxis(page.width, page.tileWidth, AxisKind::Space).spacing = tiff.spacing(tiff::XResolution);
  stack.addAxis(page.length, page.tileLength, AxisKind::Space).spacing = tiff.spacing(tiff::YResolution);
  if (page.isPlanar) stack.addAxis(page.samples, 1, AxisKind::Color);
  stack.pageRank = storage.rank;
}

class PackedTiffReader final : public PackedReader {
 public:
  PackedTiffReader(InputFile &file, const TiffStack &stack, Size offset) {
    header = stack.header;
    storage = stack.storage;
    storage.isBigEndian = file.start()[0] == 'M';
    rewind(file.stream());
    setSource(file, offset);
  }
};

class TiledTiffReader final : public ChunkedReader {
 public:
  TiledTiffReader(InputFile &file, const TiffStack &stack, List<FoundPage> &planes, List<char> &others)
      : file(file), x(stack.x), pageRank(stack.pageRank) {
    header = stack.header;
    storage = stack.storage;
    pages.swap(planes);
    paths.swap(others);
  }

 private:
  struct Handle {
    Size path = ~Size(0);
    Owned<OtherTiff> other;
    Owned<TiffFile> own;
  };

  TiffFile &open(Size path, Handle &handle) const {
    if (path == 0 && !handle.own) handle.own.reset(new TiffFile(file));
    if (path == 0) return *handle.own;
    if (path != handle.path) handle.other.reset(new OtherTiff(&paths[path]));
    handle.path = path;
    return handle.other->tiff;
  }

  void decode(const Size *at, char *to, int thread) override {
    Size plane = 0;
    for (int axis = storage.rank - 1; axis >= pageRank; axis--) plane = plane * storage.axes[axis].size + at[axis];
    const FoundPage &found = pages[plane];
    const TiffPage &page = found.layout;
    Size rows = page.isTiled ? page.tileLength : lesser<Size>(page.tileLength, page.length - at[x + 1]);
    Size rowSamples = Size(page.tileWidth) * (page.isPlanar ? 1 : page.samples),
         rowBytes = divideUp(rowSamples * page.bits, 8);
    withTiff(&paths[found.path], [&] {
      TiffFile &tiff = open(found.path, handles[thread]);
      tiff.goToPage(found.offset);
      tiff.readTile(page, at[x], at[x + 1], page.isPlanar ? at[x + 2] : 0, to, rows * rowBytes);
    });
    // Bits become bytes from the last to the first, so that none is overwritten before it is read.
    for (Size index = page.bits == 1 ? rows * rowSamples : 0; index-- > 0;) {
      Size column = index % rowSamples;
      to[index] = to[index / rowSamples * rowBytes + column / 8] >> (7 - column % 8) & 1;
    }
  }

  InputFile &file;
  int x, pageRank;
  List<FoundPage> pages;
  List<char> paths;
  Handle handles[MostFileThreads];
};

void listPages(TiffFile &tiff, Size path, List<FoundPage> &all) {
  do {
    TiffPage layout = tiff.layout();
    all.push({layout, tiff.pageOffset(), tiff.packedOffset(layout), tiff.isSubordinate() && all.size() > 0,
              isShapeDescription(tiff.description()), path});
  } while (tiff.nextPage());
}

// Gives the main pages. Where tifffile has written several stacks, those of the chosen one.
void choosePages(const List<FoundPage> &all, Choices &choices, List<PlanePlace> &chosen) {
  Size arrays = 0, pages = 0;
  for (const FoundPage &page : all) pages += !page.isSubordinate, arrays += !page.isSubordinate && page.beginsArray;
  const char *series = arrays > 1 ? choices.take("series") : nullptr;
  const Size wanted = series ? strtoul(series, nullptr, 10) : 0;
  if (series ? wanted < 1 || wanted > arrays : arrays > 1 && arrays < pages)
    fail("it holds %lu stacks. Choose one by adding to its name, as in FILE#series=1", arrays);
  for (Size page = 0, array = 0; page < all.size(); page++) {
    if (all[page].isSubordinate) continue;
    array += all[page].beginsArray;
    if (!series || array == wanted) chosen.push({nullptr, page});
  }
}

// Gives each plane its page. The planes are taken file by file, so that each file is opened once.
void findPages(InputFile &file, const List<FoundPage> &own, const List<PlanePlace> &places, List<FoundPage> &planes,
               List<char> &paths) {
  List<const PlanePlace *> order;
  for (const PlanePlace &place : places) order.push(&place);
  auto compareFiles = [](const void *a, const void *b) {
    return strcmp((*static_cast<const PlanePlace *const *>(a))->file ?: "",
                  (*static_cast<const PlanePlace *const *>(b))->file ?: "");
  };
  qsort(order.data(), order.size(), sizeof order[0], compareFiles);
  planes.resize(places.size());
  paths.push(0);
  List<FoundPage> others;
  for (Size index = 0; index < order.size(); index++) {
    const PlanePlace &place = *order[index];
    if (place.file && (others.size() == 0 || compareFiles(&order[index - 1], &order[index]) != 0)) {
      Text text;
      const char *path = addBeside(text, file.path, place.file).string();
      file.dataFiles.add(path);
      others.clear();
      withTiff(path, [&] {
        OtherTiff other(path);
        listPages(other.tiff, paths.size(), others);
      });
      paths.append(path, text.size() + 1);
    }
    const List<FoundPage> &pages = place.file ? others : own;
    const Size plane = &place - places.data();
    if (place.page >= pages.size())
      fail("%s is truncated: it has no page for plane %lu of %lu", place.file ?: "it", plane + 1, places.size());
    planes[plane] = pages[place.page];
  }
}

void addAxesOfPlace(TiffStack &stack, InputFile &file, PlanePlace place) {
  Text text;
  const char *path = place.file ? addBeside(text, file.path, place.file).string() : "";
  if (place.file) file.dataFiles.add(path);
  withTiff(path, [&] {
    const Owned<InputFile> other(place.file ? new InputFile(path) : nullptr);
    TiffFile tiff(other ? *other : file);
    for (Size page = 0; page < place.page && tiff.nextPage();) page++;
    addAxesOfPage(stack, tiff);
  });
}

// ImageJ and tifffile write all samples as one block, and the other pages' directories after it. Reading each of those
// would take a tenth as long as the samples do. Null for any other file, or one with room for a further stack.
Reader *openBlock(InputFile &file, const ImageType *image) {
  TiffFile tiff(file);
  TiffStack stack;
  addAxesOfPage(stack, tiff);
  try {
    stack.describe(tiff.description(), 1, image);
  } catch (const Error &) {
    return nullptr;  // It may make sense once the pages are counted.
  }
  stack.findSlices(image);
  const Size start = tiff.packedOffset(stack.page), pageBytes = stack.page.bytes();
  if (!start || stack.planes == 1 || stack.planes != (file.size() - start) / pageBytes || !tiff.nextPage())
    return nullptr;
  const bool isBlock = tiff.layout() == stack.page && tiff.packedOffset(stack.page) == start + pageBytes &&
                       tiff.pageOffset() >= start + stack.planes * pageBytes;
  return isBlock ? new PackedTiffReader(file, stack, start) : nullptr;
}

}  // namespace

Reader *openTiff(InputFile &file, Wanted wanted) {
  TiffFile tiff(file);
  const Owned<OmeDescription> ome(isOmeDescription(tiff.description()) ? new OmeDescription(file, tiff.description())
                                                                       : nullptr);
  if (const char *format = ome ? nullptr : tiff.microscopeFormat())
    fail("it is in the format %s, whose axes and spacing dbuild cannot read. Save it as TIFF in Fiji", format);
  if (Reader *block = ome ? nullptr : openBlock(file, wanted.image)) return block;
  List<FoundPage> all, planes;
  listPages(tiff, 0, all);
  TiffStack stack;
  if (ome) {
    ome->chooseImage(wanted.choices->take("series"));
    addAxesOfPlace(stack, file, ome->firstPlace());
    ome->describe(stack);
  } else {
    choosePages(all, *wanted.choices, stack.places);
    tiff.goToPage(all[stack.places[0].page].offset);
    addAxesOfPage(stack, tiff);
    stack.describe(tiff.description(), stack.places.size(), wanted.image);
  }
  stack.findSlices(wanted.image);
  // ImageJ describes only the first page of a stack of more than 4 GB, and the others' samples follow that one's.
  if (!ome && all.size() == 1 && all[0].packedOffset) return new PackedTiffReader(file, stack, all[0].packedOffset);
  if (stack.places.size() != stack.planes)
    fail("its description has %lu planes, but it has %lu pages", stack.planes, stack.places.size());

  List<char> paths;
  findPages(file, all, stack.places, planes, paths);
  bool isPacked = paths.size() == 1 && planes[0].packedOffset;
  for (Size plane = 0; plane < planes.size(); plane++) {
    const TiffPage &own = planes[plane].layout, &first = planes[0].layout;
    if (!(own == first)) {
      const PlanePlace &place = stack.places[plane];
      fail("its page %lu%s%s (%u x %u, %u bits) differs in size or storage from the first (%u x %u, %u bits)",
           place.page + 1, place.file ? " of " : "", place.file ?: "", own.width, own.length, own.bits, first.width,
           first.length, first.bits);
    }
    isPacked = isPacked && planes[plane].packedOffset == planes[0].packedOffset + plane * first.bytes();
  }
  if (!(planes[0].layout == stack.page)) fail("its OME description gives its first plane two pages that differ");
  if (isPacked) return new PackedTiffReader(file, stack, planes[0].packedOffset);
  return new TiledTiffReader(file, stack, planes, paths);
}

}  // namespace dd
