// Reads one DICOM file, or the series in a folder. Each slice is a chunk.
#include <string.h>

#include "core/error.h"
#include "io/chunked-reader.h"
#include "io/formats/dicom-decoder.h"
#include "io/formats/dicom-series.h"

namespace dd {

// Old files lack the preamble, and begin with a short attribute of the group 0002 or 0008.
bool isDicomFile(const InputFile &file) {
  const char *start = file.start();
  bool beginsWithTag = (start[0] == 2 || start[0] == 8) && start[1] == 0 && start[2] >= 0 && start[2] <= 0x18 &&
                       start[3] == 0 && start[7] == 0;
  return memcmp(start + 128, "DICM", 4) == 0 || (beginsWithTag && start[4] != 0 && !isNifti(file));
}

namespace {

// Exports hold indexes, viewers and notes too. But a slice that was cut off before its mark must not pass for one.
bool isDicomInFolder(const char *path) {
  struct stat facts;
  if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) return false;
  InputFile file(path);
  if (isDicomFile(file) && !file.isSeekable()) fail("it is compressed with gzip; decompress it first");
  if (isDicomFile(file)) return true;
  if (hasEnding(path, ".dcm") || hasEnding(path, ".ima") || (file.size() == 0 && strpbrk(baseName(path), "0123456789")))
    fail("it is truncated, or not DICOM");
  return false;
}

// Bits above the stored ones may hold anything, such as an overlay.
template <class T> void dropHighBits(char *samples, Size count, int bits) {
  int unused = 8 * sizeof(T) - bits;
  T *typed = reinterpret_cast<T *>(samples);
  for (Size index = 0; index < count; index++) typed[index] = T(T(dd_u32(typed[index]) << unused) >> unused);
}

class DicomReader final : public ChunkedReader {
 public:
  DicomReader(InputFile &input, const char *chosen) : isFolder(!input.stream()) {
    if (!isFolder && !input.isSeekable()) fail("a DICOM file cannot be read from a pipe or through gzip");
    if (isFolder) listTree(input.path, input.dataFiles);
    else own.add(input.path);
    findSlices(isFolder ? input.dataFiles : own, chosen);
    DicomVolume volume(slices);
    addAxes(volume);
    chooseType();
    if (slices[0].file->isDecodedWhole && slices.size() == Size(slices[0].file->frames)) threads = 1;
  }

 private:
  template <class Use> void withFile(const char *path, Use use) const {
    try {
      use();
    } catch (const Error &error) {
      if (!isFolder) throw;
      fail("its file \"%s\": %s", path, error.message);
    }
  }

  void findSlices(const FileNames &names, const char *chosen) {
    List<const char *> paths;
    List<DicomFrame> frames;
    for (const char *path = names.first(); path; path = names.after(path)) {
      withFile(path, [&] { isFolder && !isDicomInFolder(path) ? void() : paths.push(path); });
    }
    if (paths.size() == 0) fail("it is a folder, but neither a Zarr store nor one of DICOM, TIFF or PNG files");
    decoders[0].start();
    for (const char *path : paths) withFile(path, [&] { files.push(decoders[0].describe(path, frames)); });
    List<DicomSlice> all;
    for (Size index = 0; index < files.size(); index++) {
      for (int frame = 0; frame < files[index].frames; frame++)
        all.push({paths[index], &files[index], frame, frames[all.size()], 0});
    }
    if (all.size() == 0) fail("it holds no DICOM image: it is a report or an index, or it is truncated");
    const char *series = chooseSeries(all, chosen);
    for (const DicomSlice &slice : all) {
      if (strcmp(slice.file->seriesUid, series) == 0) slices.push(slice);
    }
    // Philips puts files of other classes, which have no image, into a series of images.
    for (Size index = 0; index < files.size(); index++) {
      const DicomFile &file = files[index];
      if (strcmp(file.seriesUid, series) != 0) continue;
      if (file.isDamaged) withFile(paths[index], [&] { fail("%s", file.unsupported); });
      if (file.frames == 0 && strcmp(file.classUid, slices[0].file->classUid) == 0)
        fail("its file \"%s\" is truncated: it has no image", paths[index]);
    }
  }

  // Slices are decoded in the order of the stored axes. Where a file is decoded whole, its slices must come together.
  void addAxes(const DicomVolume &volume) {
    const DicomFile &file = *slices[0].file;
    if (file.samples > 1) addAxis(file.samples, file.samples, AxisKind::Color);
    addAxis(file.columns, file.columns, AxisKind::Space).spacing = volume.grid.spacing(0);
    addAxis(file.rows, file.rows, AxisKind::Space).spacing = volume.grid.spacing(1);
    repeats = volume.repeats;
    depthAxis = storage.rank + !file.isDecodedWhole;
    repeatAxis = storage.rank + file.isDecodedWhole;
    if (repeatAxis < depthAxis) addAxis(repeats, 1, AxisKind::List);
    bool isFilm = !volume.isPlaced && slices[0].place.thickness == 0;
    addAxis(slices.size() / volume.repeats, 1, isFilm ? AxisKind::Time : AxisKind::Space).spacing =
        volume.grid.spacing(2);
    if (repeatAxis > depthAxis) addAxis(repeats, 1, AxisKind::List);
    if (volume.isPlaced) volume.grid.place(header);
  }

  // Hounsfield units are whole numbers that fit 16 bits, which --narrow-images can then use.
  void chooseType() {
    const DicomFile &file = *slices[0].file;
    if (file.isReal) storage.type = file.bitsAllocated == 32 ? SampleType::Float32 : SampleType::Float64;
    else storage.type = SampleType(2 * __builtin_ctz(file.bitsAllocated / 8) + !file.isSigned);
    bool isPlain = true, fitsInt16 = !file.isReal;
    for (const DicomSlice &slice : slices) {
      double shift = slice.place.intercept, range = __builtin_ldexp(1, slice.file->bitsStored),
             lowest = shift - (file.isSigned ? range / 2 : 0);
      isPlain = isPlain && slice.place.slope == 1 && shift == 0;
      fitsInt16 =
          fitsInt16 && slice.place.slope == 1 && lowest >= -32768 && lowest + range <= 32768 && shift == int(shift);
      if (slice.place.slope == 0) fail("its Rescale Slope is 0");
    }
    header.type = isPlain ? storage.type : fitsInt16 ? SampleType::Int16 : SampleType::Float64;
  }

  const DicomSlice &sliceAt(const Size *at) const { return slices[at[depthAxis] * repeats + at[repeatAxis]]; }

  Rescale rescaleOf(const Size *at) const override { return {sliceAt(at).place.slope, sliceAt(at).place.intercept}; }

  void decode(const Size *at, char *to, int thread) override {
    const DicomSlice &slice = sliceAt(at);
    const DicomFile &file = *slice.file;
    Size bytes = file.frameBytes(), count = bytes / bytesOf(storage.type);
    if (slice.frame < 0) return void(memset(to, 0, bytes));
    withFile(slice.path, [&] {
      if (file.offset == 0) return decoders[thread].decode(slice.path, slice.frame, to, bytes);
      InputFile(slice.path, true).readAt(file.offset + slice.frame * bytes, to, bytes);
      if (MachineIsBigEndian) swapBytes(to, storage.type, count);
    });
    if (file.bitsStored == file.bitsAllocated) return;
    void (*const drop[])(char *, Size, int) = {dropHighBits<signed char>, dropHighBits<unsigned char>,
                                               dropHighBits<short>,       dropHighBits<unsigned short>,
                                               dropHighBits<dd_i32>,      dropHighBits<dd_u32>};
    drop[int(storage.type)](to, count, file.bitsStored);
  }

  bool isFolder;
  Size repeats;
  int depthAxis, repeatAxis;
  FileNames own;
  List<DicomFile> files;
  List<DicomSlice> slices;
  DicomDecoder decoders[MostFileThreads];
};

}  // namespace

Reader *openDicom(InputFile &file, Wanted wanted) { return new DicomReader(file, wanted.choices->take("series")); }

}  // namespace dd
