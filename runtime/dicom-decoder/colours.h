// Turns stored pixels into their values: through a palette or a Modality LUT, or from YBR to RGB.
#ifndef DD_DICOM_DECODER_COLOURS_H
#define DD_DICOM_DECODER_COLOURS_H

#include <algorithm>
#include <vector>

#include "dicom-decoder/attributes.h"

namespace dd {

// A table for each of red, green and blue, or one for a grey value, or none.
class LookupTables {
 public:
  // Gives why the file has tables that cannot be used, or "".
  const char *read(const Attributes &top, const DicomFile &stored) {
    bool isWhole = true;
    if (top.text(Photometric) == "PALETTE COLOR") {
      for (int colour = 0; colour < 3; colour++)
        isWhole = isWhole && add(top, Tag(RedPaletteDescriptor + colour), Tag(RedPaletteData + colour), stored);
    } else if (top.sequence(ModalityLut).length() > 0) {
      isWhole = add(top.sequence(ModalityLut).item(0), LutDescriptor, LutData, stored);
    }
    if (!isWhole) return "its palette or Modality LUT is segmented, or incomplete";
    bool fits = tables.empty() || (stored.samples == 1 && stored.bitsAllocated <= 16);
    return fits ? "" : "it has a palette or Modality LUT for samples that are no indices";
  }

  bool exist() const { return !tables.empty(); }

  void describe(DicomFile &file) const {
    file.samples = int(tables.size());
    file.bitsAllocated = file.bitsStored = 16;
    file.isSigned = false;
  }

  // An index outside a table takes the nearest entry.
  std::string apply(const std::string &pixels, const DicomFile &stored) const {
    const size_t count = pixels.size() / (stored.bitsAllocated / 8);
    const int range = 1 << stored.bitsStored;
    std::string values(count * tables.size() * 2, 0);
    const uint8_t *bytes = reinterpret_cast<const uint8_t *>(pixels.data());
    const uint16_t *words = reinterpret_cast<const uint16_t *>(bytes);
    for (size_t colour = 0, step = tables.size(); colour < step; colour++) {
      const uint16_t *entries = tables[colour].entries.data();
      const int first = tables[colour].first, last = int(tables[colour].entries.size()) - 1;
      uint16_t *to = reinterpret_cast<uint16_t *>(&values[0]) + colour;
      for (size_t at = 0; at < count; at++) {
        int index = (stored.bitsAllocated == 8 ? bytes[at] : words[at]) & (range - 1);
        index -= first + (stored.isSigned && index >= range / 2 ? range : 0);
        to[at * step] = entries[index < 0 ? 0 : index > last ? last : index];
      }
    }
    return values;
  }

 private:
  struct Table {
    int first;  // the index of its first entry
    std::vector<uint16_t> entries;
  };

  // A descriptor has the number of entries, of which 0 means 65536, then the first index and the bits of an entry.
  bool add(const Attributes &holder, Tag descriptor, Tag data, const DicomFile &stored) {
    const std::string numbers = holder.binary(descriptor), bytes = holder.binary(data);
    uint16_t fields[3];
    if (numbers.size() != sizeof fields) return false;
    memcpy(fields, numbers.data(), sizeof fields);
    Table table = {stored.isSigned ? int16_t(fields[1]) : fields[1], std::vector<uint16_t>(fields[0] ?: 65536)};
    const size_t count = table.entries.size();
    if (bytes.size() >= 2 * count) memcpy(table.entries.data(), bytes.data(), 2 * count);
    else if (fields[2] == 8 && bytes.size() >= count)
      std::copy_n(reinterpret_cast<const uint8_t *>(bytes.data()), count, table.entries.begin());
    else return false;
    tables.push_back(table);
    return true;
  }

  std::vector<Table> tables;
};

// YBR_FULL has JPEG's weights.
inline void convertYbrToRgb(std::string &pixels) {
  uint8_t *pixel = reinterpret_cast<uint8_t *>(&pixels[0]);
  for (const uint8_t *end = pixel + pixels.size(); pixel < end; pixel += 3) {
    const double luma = pixel[0] + 0.5, blue = pixel[1] - 128, red = pixel[2] - 128;
    const double rgb[3] = {luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red, luma + 1.772 * blue};
    for (int i = 0; i < 3; i++) pixel[i] = uint8_t(rgb[i] < 0 ? 0 : rgb[i] > 255 ? 255 : rgb[i]);
  }
}

}  // namespace dd

#endif
