// Chooses a format by a file's first bytes, or by its ending.
#include "io/formats.h"

#include <string.h>

#include "core/error.h"

namespace dd {

static const InputFormat inputFormats[] = {
    {"NRRD", openNrrd},  {"\x89PNG", openPicture}, {"P2", openPicture},        {"P3", openPicture},
    {"P5", openPicture}, {"P6", openPicture},      {"# vtk DataFile", openVtk},
};

static const struct {
  const char *ending;
  const OutputFormat &format;
} outputFormats[] = {
    {".nrrd", nrrdFormat}, {".nhdr", detachedNrrdFormat}, {".raw", rawFormat}, {".png", pngFormat}, {".pgm", pnmFormat},
    {".ppm", pnmFormat},   {".pnm", pnmFormat},           {".vtk", vtkFormat}, {".txt", tableFormat},
};

// Endings by which other programs expect a format that is not written here. Each has a blank after it.
static const char *const ForeignEndings =
    ".gz .bz2 .xz .zst .lz4 .z .zip .7z .tar .tgz "
    ".nii .nia .hdr .img .mgh .mgz .mnc .mif .mih .mha .mhd .zraw .gipl .dcm .dicom .ima .gii .mrc .fits .fit .fts .am "
    ".tif .tiff .btf .lsm .czi .nd2 .ims .zarr .n5 .h5 .hdf .hdf5 .nc .npy .npz .mat .pkl .pt .rds .parquet .vdb "
    ".jpg .jpeg .jp2 .jxl .gif .bmp .webp .avif .heic .tga .exr .pfm .pbm .pam .ico .psd .svg .eps .ps .pdf "
    ".mp4 .mov .avi .webm .mkv .wav "
    ".vti .vtp .vtu .vts .vtr .vtkhdf .ply .obj .stl .off .gltf .glb .pcd .xyz .las .tck .trk .trx .swc .fcsv "
    ".csv .tsv .xls .xlsx .ods .json .xml .html .yaml .yml .toml ";

Reader *openReader(InputFile &file, Wanted wanted) {
  for (const InputFormat &format : inputFormats) {
    if (!file.startsWith(format.magic)) continue;
    // A table's header row may begin as a PNM file does, as in "P2,P3".
    if (format.magic[0] != 'P' || strchr(" \r\n#", file.start()[2])) return format.open(file, wanted);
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

void checkPrefix(const char *path) {
  if (hasEnding(path, ".tck") || hasEnding(path, ".trk") || hasEnding(path, ".vtp")) failForEnding(path);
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
