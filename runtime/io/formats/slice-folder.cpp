// Reads a folder of numbered TIFF or PNG files as one volume. Each file is a slice, and a chunk.
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/formats/ome-tiff.h"

namespace dd {

static bool isSliceName(const char *path) {
  return *baseName(path) != '.' && (hasEnding(path, ".tif") || hasEnding(path, ".tiff") || hasEnding(path, ".png"));
}

// An export of DICOM files may hold pictures too.
bool isSliceFolder(const InputFile &folder) {
  if (folder.stream()) return false;
  FileNames entries, tree;
  listFolder(folder.path, entries);
  const char *path = entries.first();
  while (path && !isSliceName(path)) path = entries.after(path);
  if (!path) return false;
  listTree(folder.path, tree);
  for (path = tree.first(); path; path = tree.after(path)) {
    struct stat facts;
    if (!isSliceName(path) && stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && isDicomFile(InputFile(path)))
      return false;
  }
  return true;
}

namespace {

const char *const Digits = "0123456789";

template <class Use> void withSlice(const char *path, Use use) {
  try {
    use();
  } catch (const Error &error) {
    fail("its file \"%s\": %s", path, error.message);
  }
}

struct SliceName {
  const char *path;
  Size number;
};

// Orders names by all but their numbers, so that those which differ only in numbers are equal.
int compareShapes(const void *first, const void *second) {
  const char *a = baseName(static_cast<const SliceName *>(first)->path),
             *b = baseName(static_cast<const SliceName *>(second)->path);
  for (;; a += greater<Size>(strspn(a, Digits), 1), b += greater<Size>(strspn(b, Digits), 1)) {
    int left = strspn(a, Digits) ? '0' : *a, right = strspn(b, Digits) ? '0' : *b;
    if (left != right || !left) return left - right;
  }
}

[[noreturn]] void failForSeries(const char *one, const char *other) {
  fail(
      "it holds several series of slices, such as those of \"%s\" and \"%s\". Choose one by adding #series=PATTERN to "
      "its name, with a * where the slices' names have their number",
      baseName(one), baseName(other));
}

// Scanners put previews beside the slices. So a name that is the only one of its shape is left out.
void keepSeries(List<SliceName> &names) {
  qsort(names.data(), names.size(), sizeof(SliceName), compareShapes);
  List<SliceName> kept;
  for (Size first = 0, end = 0; first < names.size(); first = end) {
    while (end < names.size() && compareShapes(&names[first], &names[end]) == 0) end++;
    if (end - first > 1 && kept.size() > 0) failForSeries(kept[0].path, names[first].path);
    if (end - first > 1) kept.append(&names[first], end - first);
  }
  if (kept.size() == 0) fail("it holds no numbered slices, such as slice1.tif and slice2.tif. Name one file instead");
  names.swap(kept);
}

// The names have one shape. Only one of their numbers may vary, and it must count evenly.
void sortByNumber(List<SliceName> &names) {
  const char *varying = nullptr, *witness = nullptr;  // where that number is in the first name, and a name with another
  for (SliceName &name : names) {
    name.number = ~Size(0);
    const char *first = baseName(names[0].path), *own = baseName(name.path);
    for (; *(first += strcspn(first, Digits)); first += strspn(first, Digits), own += strspn(own, Digits)) {
      const Size number = strtoul(own += strcspn(own, Digits), nullptr, 10);
      if (number == strtoul(first, nullptr, 10)) continue;
      if (varying && varying != first) failForSeries(witness, name.path);
      varying = first, witness = name.path, name.number = number;
    }
  }
  for (SliceName &name : names) {
    if (name.number == ~Size(0) && varying) name.number = strtoul(varying, nullptr, 10);
  }
  qsort(names.data(), names.size(), sizeof(SliceName), [](const void *a, const void *b) {
    const Size left = static_cast<const SliceName *>(a)->number, right = static_cast<const SliceName *>(b)->number;
    return (left > right) - (left < right);
  });
  Size step = ~Size(0);
  for (Size index = 1; index < names.size(); index++)
    step = lesser(step, names[index].number - names[index - 1].number);
  for (Size index = 1; index < names.size(); index++) {
    const char *before = baseName(names[index - 1].path), *after = baseName(names[index].path);
    const Size gap = names[index].number - names[index - 1].number;
    if (gap == 0) fail("\"%s\" and \"%s\" have the same number", before, after);
    if (gap != step && step > 0) fail("a slice is missing between \"%s\" and \"%s\"", before, after);
  }
}

struct Slice {
  Slice(const char *path, const ImageType *image) : file(path) {
    if (!file.stream() || (!isTiff(file) && !file.startsWith("\x89PNG"))) fail("it is truncated, or not TIFF or PNG");
    const ImageType plane = {2, image ? image->components : 3, SampleType::Float64, false, ""};
    Choices none("");
    try {
      reader.reset(openReader(file, {plane.sample, 0, &plane, &none}));
    } catch (const Error &) {
      if (!file.dataFiles.first()) throw;
    }
    if (file.dataFiles.first()) fail("it is part of an OME-TIFF image in several files. Name one of those instead");
  }

  InputFile file;
  Owned<Reader> reader;
};

class SliceFolderReader final : public ChunkedReader {
 public:
  SliceFolderReader(const List<SliceName> &names, const ImageType *image)
      : hasType(image), type(image ? *image : ImageType()) {
    for (const SliceName &name : names) paths.add(name.path);
    for (const char *path = paths.first(); path; path = paths.after(path)) slices.push(path);
    withSlice(slices[0], [&] {
      const Slice slice(slices[0], image);
      const bool isThick = isTiff(slice.file) && hasSliceSpacing(TiffFile(slice.file).description());
      addAxesOfSlice(first = slice.reader->header, isThick);
    });
  }

 private:
  // Unless a slice says how thick it is, the voxels are taken to be cubes, as ImageJ takes them.
  void addAxesOfSlice(const ArrayHeader &slice, bool isThick) {
    header.type = storage.type = slice.type;
    double spacings[3] = {1, 1, 1};
    int spatial = 0;
    for (int index = 0; index < slice.rank; index++) {
      const ArrayAxis &given = slice.axes[index];
      const bool isSpatial = given.kind < AxisKind::Time, isInPlane = isSpatial && spatial < 2;
      if (isSpatial && spatial < 3) spacings[spatial++] = given.spacing;
      if (!isInPlane && given.size == 1) continue;
      if (!isInPlane && given.kind < AxisKind::List) fail("it is a stack itself, and no slice. Name one file instead");
      ArrayAxis &axis = addAxis(given.size, given.size, isSpatial ? AxisKind::Space : given.kind);
      axis.spacing = given.spacing, axis.start = given.start;
    }
    addAxis(slices.size(), 1, AxisKind::Space).spacing = spacings[isThick ? 2 : 0];
  }

  void decode(const Size *at, char *to, int) override {
    const char *path = slices[at[storage.rank - 1]];
    withSlice(path, [&] {
      Slice slice(path, hasType ? &type : nullptr);
      if (const char *difference = differenceOf(slice.reader->header))
        fail("it differs from \"%s\" in its %s", baseName(slices[0]), difference);
      slice.reader->checkLength();
      slice.reader->readInto(to, storage.type, nullptr);
    });
  }

  // Programs may describe only the first of their files, which gives that one more axes of length 1.
  const char *differenceOf(const ArrayHeader &slice) const {
    if (slice.type != first.type) return "type of samples";
    if (slice.count() != first.count()) return "size";
    for (int index = 0; index < lesser(lesser(slice.rank, first.rank), 3); index++) {
      const ArrayAxis &own = slice.axes[index], &other = first.axes[index];
      if (own.size != other.size) return "size";
      if (own.size > 1 && __builtin_fabs(own.spacing / other.spacing - 1) > 1e-4) return "spacing";
    }
    return nullptr;
  }

  const bool hasType;
  const ImageType type;
  FileNames paths;
  List<const char *> slices;
  ArrayHeader first;
};

// Null unless the first file has an OME description that reaches to the last, and so says how they belong together.
Reader *openOmeSet(InputFile &folder, const char *first, const char *last, const Wanted &wanted) {
  const char *path = folder.memberPath.add(first).string();
  auto open = [&]() -> Reader * {
    folder.member.reset(new InputFile(path));
    InputFile &file = *folder.member;
    if (!isTiff(file)) return nullptr;
    const TiffFile tiff(file);
    const bool isSet =
        isOmeDescription(tiff.description()) && OmeDescription(file, tiff.description()).namesOtherFile(baseName(last));
    return isSet ? openTiff(file, wanted) : nullptr;
  };
  // The description may name files outside the folder, which count even if they cannot be read.
  auto noteFiles = [&] {
    for (const char *name = folder.member ? folder.member->dataFiles.first() : nullptr; name;
         name = folder.member->dataFiles.after(name))
      folder.dataFiles.add(name);
  };
  try {
    Owned<Reader> reader(open());
    noteFiles();
    return reader.release();
  } catch (const Error &error) {
    noteFiles();
    fail("its file \"%s\": %s", path, error.message);
  }
}

}  // namespace

Reader *openSliceFolder(InputFile &folder, Wanted wanted) {
  listTree(folder.path, folder.dataFiles);
  FileNames entries;
  listFolder(folder.path, entries);
  List<SliceName> names;
  for (const char *path = entries.first(); path; path = entries.after(path)) {
    if (isSliceName(path)) names.push({path, 0});
  }
  if (Reader *reader = openOmeSet(folder, names[0].path, names.end()[-1].path, wanted)) return reader;

  const char *pattern = wanted.choices->take("series");
  List<SliceName> chosen;
  for (const SliceName &name : names) {
    if (!pattern || fnmatch(pattern, baseName(name.path), 0) == 0) chosen.push(name);
  }
  if (chosen.size() == 0)
    fail("none of its files, such as \"%s\", fits the pattern \"%s\"", baseName(names[0].path), pattern);
  keepSeries(chosen);
  sortByNumber(chosen);
  return new SliceFolderReader(chosen, wanted.image);
}

}  // namespace dd
