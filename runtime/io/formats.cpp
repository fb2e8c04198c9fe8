// Chooses a format by a file's first bytes, or by its ending.
#include "io/formats.h"

#include <string.h>

#include "core/error.h"

namespace dd {

// A table's header row may begin as a PNM file does, as in "P2,P3".
static bool isPicture(const InputFile &file) {
  const char *start = file.start();
  bool isPnm = start[0] == 'P' && start[1] && strchr("2356", start[1]) && strchr(" \r\n#", start[2]);
  return isPnm || file.startsWith("\x89PNG");
}

bool isTiff(const InputFile &file) {
  const char *const magics[] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
  bool found = false;
  for (const char *magic : magics) found = found || memcmp(file.start(), magic, 4) == 0;
  return found;
}

// The first that fits reads the file. A DICOM file may begin with a TIFF header, and an .img file with anything.
static const InputFormat inputFormats[] = {
    {isZarr, openZarr},
    {isSliceFolder, openSliceFolder},
    {[](const InputFile &file) { return file.startsWith("NRRD"); }, openNrrd},
    {[](const InputFile &file) { return !file.stream() || isDicomFile(file); }, openDicom},
    {isNifti, openNifti},
    {isPicture, openPicture},
    {isTiff, openTiff},
    {isMetaImage, openMetaImage},
    {[](const InputFile &file) { return file.startsWith("\x93NUMPY"); }, openNpy},
    {[](const InputFile &file) { return file.startsWith("# vtk DataFile"); }, openVtk},
    {[](const InputFile &file) { return file.startsWith("<?xml") || file.startsWith("<VTKFile"); }, openVti},
};

// The first that fits writes the file.
static const struct {
  const char *ending;
  const OutputFormat &format;
} outputFormats[] = {
    {".gz.nrrd", gzipNrrdFormat}, {".nrrd.gz", gzipNrrdFormat}, {".nrrd", nrrdFormat}, {".nhdr", detachedNrrdFormat},
    {".nii", niftiFormat},        {".nii.gz", niftiFormat},     {".tif", tiffFormat},  {".tiff", tiffFormat},
    {".zarr", zarrFormat},        {".npy", npyFormat},          {".vti", vtiFormat},   {".vtk", vtkFormat},
    {".png", pngFormat},          {".pgm", pnmFormat},          {".ppm", pnmFormat},   {".pnm", pnmFormat},
    {".raw", rawFormat},          {".txt", tableFormat},
};

// Endings by which other programs expect a format that is not written here. Each has a blank after it.
static const char *const ForeignEndings =
    ".gz .bz2 .xz .zst .lz4 .z .zip .7z .tar .tgz "
    ".nia .hdr .img .mgh .mgz .mnc .mif .mih .mha .mhd .zraw .gipl .dcm .dicom .ima .gii .mrc .fits .fit .fts .am "
    ".btf .lsm .czi .nd2 .ims .n5 .h5 .hdf .hdf5 .nc .npz .mat .pkl .pt .rds .parquet .vdb "
    ".jpg .jpeg .jp2 .jxl .gif .bmp .webp .avif .heic .tga .exr .pfm .pbm .pam .ico .psd .svg .eps .ps .pdf "
    ".mp4 .mov .avi .webm .mkv .wav "
    ".vtp .vtu .vts .vtr .vtkhdf .ply .obj .stl .off .gltf .glb .pcd .xyz .las .tck .trk .trx .swc .fcsv "
    ".csv .tsv .xls .xlsx .ods .json .xml .html .yaml .yml .toml ";

bool isTable(const InputFile &file) {
  for (const InputFormat &format : inputFormats) {
    if (format.recognizes(file)) return false;
  }
  return true;
}

Reader *openReader(InputFile &file, Wanted wanted) {
  for (const InputFormat &format : inputFormats) {
    if (format.recognizes(file)) return format.open(file, wanted);
  }
  return openTable(file, wanted);
}

static const char *endingOf(const char *path) {
  const char *dot = strrchr(baseName(path), '.');
  return dot ? dot : "";
}

[[noreturn]] static void failForEnding(const char *path) {
  Text known;
  for (const auto &entry : outputFormats) known.add(known.size() ? ", " : "").add(entry.ending);
  known.add(", and for points and lines .csv, .ply, .vtp, .tck, .trk");
  fail("cannot write \"%s\": dbuild does not write %s files. It writes %s", path, endingOf(path), known.string());
}

const OutputFormat &formatFor(const char *path, const ArrayHeader &header) {
  for (const auto &entry : outputFormats) {
    if (!hasEnding(path, entry.ending)) continue;
    const char *need = entry.format.refuses ? entry.format.refuses(header, path) : nullptr;
    if (!need) return entry.format;
    Text shape;
    if (int axes = gridAxesOf(header)) shape.format("a %d-D grid", axes);
    else shape.add("a list");
    Size components = componentsOf(header);
    fail("cannot write \"%s\": %s, and this output is %s with %lu component%s", path, need, shape.string(), components,
         components == 1 ? "" : "s");
  }
  PlainLocale plain;
  const char *ending = endingOf(path);
  if (*ending && strcasestr(ForeignEndings, Text().add(ending).add(" ").string())) failForEnding(path);
  return nrrdFormat;
}

Size componentsOf(const ArrayHeader &header) {
  return header.rank > 1 && header.axes[0].kind >= AxisKind::List ? header.axes[0].size : 1;
}

int gridAxesOf(const ArrayHeader &header) {
  int axes = 0;
  while (axes < header.rank && header.axes[header.rank - 1 - axes].kind < AxisKind::List) axes++;
  return axes;
}

}  // namespace dd
