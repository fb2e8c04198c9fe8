// Reads a TIFF file as a stack of pages.
#include "core/error.h"
#include "io/formats/tiff-file.h"
#include "io/formats/tiff-stack.h"
#include "io/packed-reader.h"

namespace dd {

namespace {

struct FoundPage {
  TiffPage layout;
  Size offset, packedOffset;
};

void addAxesOfPage(TiffStack &stack, const TiffFile &tiff) {
  TiffPage page = tiff.layout();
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
  TiledTiffReader(InputFile &file, const TiffStack &stack, List<FoundPage> &planes)
      : file(file), x(stack.x), pageRank(stack.pageRank) {
    header = stack.header;
    storage = stack.storage;
    pages.swap(planes);
  }

 private:
  void decode(const Size *at, char *to, int thread) override {
    Size plane = 0;
    for (int axis = storage.rank - 1; axis >= pageRank; axis--) plane = plane * storage.axes[axis].size + at[axis];
    if (!handles[thread]) handles[thread].reset(new TiffFile(file));
    handles[thread]->goToPage(pages[plane].offset);
    const TiffPage &page = pages[plane].layout;
    Size rows = page.isTiled ? page.tileLength : lesser<Size>(page.tileLength, page.length - at[x + 1]);
    Size rowSamples = Size(page.tileWidth) * (page.isPlanar ? 1 : page.samples),
         rowBytes = divideUp(rowSamples * page.bits, 8);
    handles[thread]->readTile(page, at[x], at[x + 1], page.isPlanar ? at[x + 2] : 0, to, rows * rowBytes);
    // Bits become bytes from the last to the first, so that none is overwritten before it is read.
    for (Size index = page.bits == 1 ? rows * rowSamples : 0; index-- > 0;) {
      Size column = index % rowSamples;
      to[index] = to[index / rowSamples * rowBytes + column / 8] >> (7 - column % 8) & 1;
    }
  }

  InputFile &file;
  int x, pageRank;
  List<FoundPage> pages;
  Owned<TiffFile> handles[MostFileThreads];
};

void listPages(TiffFile &tiff, List<FoundPage> &all, List<Size> &mainPages) {
  do {
    if (!tiff.isSubordinate() || all.size() == 0) mainPages.push(all.size());
    TiffPage layout = tiff.layout();
    all.push({layout, tiff.pageOffset(), tiff.packedOffset(layout)});
  } while (tiff.nextPage());
}

}  // namespace

Reader *openTiff(InputFile &file, Wanted wanted) {
  TiffFile tiff(file);
  Text description;
  description.add(tiff.description());
  List<FoundPage> all, planes;
  List<Size> mainPages;
  listPages(tiff, all, mainPages);

  // A later series of an OME file may have pages of another size, with which it is then described anew.
  Owned<TiffStack> stack;
  for (Size first = 0, attempt = 0; attempt < 2; attempt++) {
    stack.reset(new TiffStack);
    tiff.goToPage(all[first].offset);
    addAxesOfPage(*stack, tiff);
    stack->describe(description.string(), mainPages.size(), wanted);
    if (stack->pages.size() == 0 || stack->pages[0] == first || stack->pages[0] >= all.size()) break;
    first = stack->pages[0];
  }
  // ImageJ describes only the first page of a stack of more than 4 GB, and the others' samples follow that one's.
  if (all.size() == 1 && all[0].packedOffset && stack->pages.size() == 0)
    return new PackedTiffReader(file, *stack, all[0].packedOffset);

  if (stack->pages.size() == 0) stack->pages.swap(mainPages);
  if (stack->pages.size() != stack->planes)
    fail("its description has %lu planes, but it has %lu pages", stack->planes, stack->pages.size());
  bool isPacked = true;
  for (Size number : stack->pages) {
    if (number >= all.size())
      fail("it is truncated: it has no page for plane %lu of %lu", planes.size() + 1, stack->planes);
    planes.push(all[number]);
    const TiffPage &own = all[number].layout, &first = planes[0].layout;
    if (!(own == first)) {
      fail("its page %lu (%u x %u, %u bits) differs in size or storage from the first (%u x %u, %u bits)", number + 1,
           own.width, own.length, own.bits, first.width, first.length, first.bits);
    }
    isPacked = isPacked && planes[0].packedOffset &&
               all[number].packedOffset == planes[0].packedOffset + (planes.size() - 1) * first.bytes();
  }
  if (isPacked) return new PackedTiffReader(file, *stack, planes[0].packedOffset);
  return new TiledTiffReader(file, *stack, planes);
}

}  // namespace dd
