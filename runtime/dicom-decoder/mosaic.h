// Siemens scanners store the slices of a functional or diffusion volume side by side in one picture, a mosaic.
// Only their private CSA header says how many there are, and in which direction they follow one another.
#ifndef DD_DICOM_DECODER_MOSAIC_H
#define DD_DICOM_DECODER_MOSAIC_H

#include <gdcmPrivateTag.h>

#include "dicom-decoder/attributes.h"

namespace dd {

class Mosaic {
 public:
  // Gives why the file is a mosaic that cannot be taken apart, or "".
  const char *read(const gdcm::DataSet &set, const DicomFile &stored) {
    if (!strstr(Attributes(&set).text(ImageType).c_str(), "MOSAIC")) return "";
    const gdcm::PrivateTag tag(0x0029, 0x10, "SIEMENS CSA HEADER");
    const gdcm::ByteValue *value = set.FindDataElement(tag) ? set.GetDataElement(tag).GetByteValue() : nullptr;
    const std::string header = value ? std::string(value->GetPointer(), value->GetLength()) : "";
    double count;
    if (header.rfind("SV10", 0) != 0 || !readNumbers(header, "NumberOfImagesInMosaic", &count, 1) ||
        !readNumbers(header, "SliceNormalVector", normal, 3)) {
      return "it is a mosaic of slices without its CSA header, which anonymising may have removed";
    }
    while (across <= stored.columns && double(across) * across < count) across++;
    if (count < 1 || stored.frames != 1 || stored.columns % across != 0 || stored.rows % across != 0)
      return "the number of slices in its mosaic does not fit its size";
    tiles = int(count);
    return "";
  }

  void describe(DicomFile &file) const {
    file.frames = tiles;
    file.columns /= across;
    file.rows /= across;
  }

  // The first frame is that of the whole picture, which is placed with its centre on the first slice's.
  void place(const DicomFile &file, DicomFrame *frames) const {
    const DicomFrame whole = frames[0];
    if (whole.thickness == 0 && tiles > 1) throw Problem{"it is a mosaic without a Spacing Between Slices"};
    const double margins[2] = {file.columns * (across - 1) / 2.0, file.rows * (across - 1) / 2.0};
    for (int tile = 0; tile < tiles; tile++) {
      frames[tile] = whole;
      for (int i = 0; i < 3; i++) {
        frames[tile].position[i] += margins[0] * whole.spacing[0] * whole.orientation[0][i] +
                                    margins[1] * whole.spacing[1] * whole.orientation[1][i] +
                                    tile * __builtin_fabs(whole.thickness) * normal[i];
      }
    }
  }

  std::string cut(const char *picture, const DicomFile &stored, int tile) const {
    const size_t pitch = stored.frameBytes() / stored.rows, width = pitch / across, rows = stored.rows / across;
    std::string pixels;
    for (size_t row = 0; row < rows; row++)
      pixels.append(picture + (tile / across * rows + row) * pitch + tile % across * width, width);
    return pixels;
  }

  int tiles = 0;  // 0 if the file is no mosaic

 private:
  // An entry has a name in 64 bytes, and 20 more bytes. Each of its items has four words, of which the second is its
  // length, and then text up to a whole word. GDCM's parser aborts on some headers, which would spoil a whole folder.
  static bool readNumbers(const std::string &header, const char *name, double *to, int count) {
    size_t at = header.find(name, 0, strlen(name) + 1);
    if (at == header.npos) return false;
    at += 84;
    for (int index = 0; index < count; index++) {
      uint32_t words[4];
      if (at + sizeof words > header.size()) return false;
      memcpy(words, &header[at], sizeof words);
      const std::string text = header.substr(at + sizeof words, words[1]);
      char *end;
      to[index] = strtod(text.c_str(), &end);
      if (end == text.c_str() || !__builtin_isfinite(to[index])) return false;
      at += sizeof words + (size_t(words[1]) + 3) / 4 * 4;
    }
    return true;
  }

  int across = 1;  // the tiles in a row, and in a column
  double normal[3] = {};
};

}  // namespace dd

#endif
