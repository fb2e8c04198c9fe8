// Picks the attributes that dbuild needs out of a file's data set. The tags are those of DICOM's part 6.
#ifndef DD_DICOM_DECODER_ATTRIBUTES_H
#define DD_DICOM_DECODER_ATTRIBUTES_H

#include <gdcmSequenceOfItems.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dicom-decoder/protocol.h"

namespace dd {

enum Tag : uint32_t {
  ImageType = 0x00080008,
  SopClassUid = 0x00080016,
  SopInstanceUid = 0x00080018,
  SeriesDescription = 0x0008103e,
  SliceThickness = 0x00180050,
  EchoTime = 0x00180081,
  EchoNumber = 0x00180086,
  SpacingBetweenSlices = 0x00180088,
  FrameTime = 0x00181063,
  ImagerPixelSpacing = 0x00181164,
  NominalScannedPixelSpacing = 0x00182010,
  SeriesInstanceUid = 0x0020000e,
  SeriesNumber = 0x00200011,
  AcquisitionNumber = 0x00200012,
  InstanceNumber = 0x00200013,
  ImagePosition = 0x00200032,
  ImageOrientation = 0x00200037,
  TemporalPosition = 0x00200100,
  FrameContent = 0x00209111,
  PlanePosition = 0x00209113,
  PlaneOrientation = 0x00209116,
  TemporalPositionIndex = 0x00209128,
  DimensionIndexValues = 0x00209157,
  SamplesPerPixel = 0x00280002,
  Photometric = 0x00280004,
  PlanarConfiguration = 0x00280006,
  NumberOfFrames = 0x00280008,
  Rows = 0x00280010,
  Columns = 0x00280011,
  PixelSpacing = 0x00280030,
  BitsAllocated = 0x00280100,
  BitsStored = 0x00280101,
  HighBit = 0x00280102,
  PixelRepresentation = 0x00280103,
  RedPaletteDescriptor = 0x00281101,  // green's and blue's follow
  RedPaletteData = 0x00281201,
  RescaleIntercept = 0x00281052,
  RescaleSlope = 0x00281053,
  ModalityLut = 0x00283000,
  LutDescriptor = 0x00283002,
  LutData = 0x00283006,
  PixelMeasures = 0x00289110,
  PixelValueTransformation = 0x00289145,
  TotalPixelMatrixColumns = 0x00480006,
  DetectorInformation = 0x00540022,
  SegmentationType = 0x00620001,
  Segments = 0x00620002,
  SegmentNumber = 0x00620004,
  SegmentIdentification = 0x0062000a,
  ReferencedSegmentNumber = 0x0062000b,
  GridFrameOffsets = 0x3004000c,
  DoseGridScaling = 0x3004000e,
  SharedGroups = 0x52009229,
  PerFrameGroups = 0x52009230,
  FloatPixelData = 0x7fe00008,
  DoubleFloatPixelData = 0x7fe00009,
  PixelData = 0x7fe00010,
};

struct Problem {
  const char *text;
};

// A data set, or one item of a sequence. An absent one has no attributes.
class Attributes {
 public:
  explicit Attributes(const gdcm::DataSet *set = nullptr) : set(set) {}

  bool has(Tag tag) const { return set && set->FindDataElement(gdcm::Tag(tag)) && !element(tag).IsEmpty(); }

  const gdcm::ByteValue *bytes(Tag tag) const { return has(tag) ? element(tag).GetByteValue() : nullptr; }

  std::string binary(Tag tag) const {
    const gdcm::ByteValue *value = bytes(tag);
    return value ? std::string(value->GetPointer(), value->GetLength()) : "";
  }

  // Without its padding.
  std::string text(Tag tag) const {
    std::string result = binary(tag).c_str();
    return result.erase(result.find_last_not_of(' ') + 1);
  }

  // For the binary types US and UL.
  int integer(Tag tag, int fallback) const {
    const gdcm::ByteValue *value = bytes(tag);
    if (!value || value->GetLength() < 2) return fallback;
    const void *stored = value->GetPointer();
    return value->GetLength() == 4 ? *static_cast<const int *>(stored) : *static_cast<const uint16_t *>(stored);
  }

  // For numbers as text, between backslashes. Gives false if the attribute is absent or empty.
  bool numbers(Tag tag, double *to, int count) const {
    std::string list = text(tag);
    char *at = &list[0];
    if (!at[strspn(at, " \\")]) return false;
    for (int index = 0; index < count; index++, at += *at != 0) {
      char *begin = at;
      to[index] = strtod(begin, &at);
      bool isNumber = at != begin && __builtin_isfinite(to[index]);
      at += strspn(at, " ");
      if (isNumber && (!*at || *at == '\\')) continue;
      static char message[128];
      snprintf(message, sizeof message, "its attribute (%04X,%04X) is \"%.40s\", and should be %d number(s)", tag >> 16,
               tag & 0xffff, list.c_str(), count);
      throw Problem{message};
    }
    return true;
  }
  double number(Tag tag, double fallback) const { return numbers(tag, &fallback, 1), fallback; }

  // Parsing a sequence can take as long as the sequence is, so it is kept for all its items.
  Attributes sequence(Tag tag) const {
    Attributes list;
    if (has(tag)) list.items = element(tag).GetValueAsSQ();
    return list;
  }
  size_t length() const { return items ? items->GetNumberOfItems() : 0; }
  Attributes item(size_t index) const {
    Attributes one = *this;
    one.set = index < length() ? &items->GetItem(index + 1).GetNestedDataSet() : nullptr;
    return one;
  }

 private:
  const gdcm::DataElement &element(Tag tag) const { return set->GetDataElement(gdcm::Tag(tag)); }

  const gdcm::DataSet *set;
  gdcm::SmartPointer<gdcm::SequenceOfItems> items;
};

inline const char *whyUnsupported(const Attributes &top, const DicomFile &file) {
  std::string colours = top.text(Photometric);
  // JPEG 2000 undoes YBR_RCT and YBR_ICT itself.
  bool isYbr = colours == "YBR_FULL" || colours == "YBR_FULL_422";
  if (isYbr ? file.bitsStored != 8 || file.bitsAllocated != 8 || file.samples != 3
            : !strstr(" MONOCHROME1 MONOCHROME2 RGB PALETTE COLOR YBR_RCT YBR_ICT ", colours.c_str()))
    return "its colours are not grey, RGB, a palette, or YBR_FULL of 8 bits";
  if (file.isReal && (file.samples != 1 || file.bitsAllocated != (top.has(FloatPixelData) ? 32 : 64)))
    return "its real samples are not grey, or do not fit its Bits Allocated";
  if (!file.isReal && file.bitsAllocated != 8 && file.bitsAllocated != 16 && file.bitsAllocated != 32)
    return "its samples do not have 1, 8, 16 or 32 bits";
  if (top.integer(BitsAllocated, 0) == 1 && file.samples != 1) return "it has colours of 1 bit";
  if (file.frames > 1 && top.has(TotalPixelMatrixColumns)) return "its frames are the tiles of a microscope's slide";
  if (file.bitsStored < 1 || file.bitsStored > file.bitsAllocated)
    return "its Bits Stored do not fit its Bits Allocated";
  return "";
}

inline void describeFile(const Attributes &top, DicomFile &file) {
  snprintf(file.seriesUid, sizeof file.seriesUid, "%s", top.text(SeriesInstanceUid).c_str());
  snprintf(file.classUid, sizeof file.classUid, "%s", top.text(SopClassUid).c_str());
  snprintf(file.instanceUid, sizeof file.instanceUid, "%s", top.text(SopInstanceUid).c_str());
  snprintf(file.description, sizeof file.description, "%s", top.text(SeriesDescription).c_str());
  file.seriesNumber = atoi(top.text(SeriesNumber).c_str());
  if (!top.has(Rows)) return;
  file.frames = top.text(NumberOfFrames).empty() ? 1 : atoi(top.text(NumberOfFrames).c_str());
  file.columns = top.integer(Columns, 0);
  file.rows = top.integer(Rows, 0);
  file.samples = top.integer(SamplesPerPixel, 1);
  file.bitsAllocated = top.integer(BitsAllocated, 0);
  file.bitsStored = top.integer(BitsStored, file.bitsAllocated);
  file.isSigned = top.integer(PixelRepresentation, 0) == 1;
  file.isReal = top.has(FloatPixelData) || top.has(DoubleFloatPixelData);
  // Each bit is sent as a byte.
  if (file.bitsAllocated == 1) file.bitsAllocated = 8;
  if (file.isReal) file.bitsStored = file.bitsAllocated;
  if (top.has(SegmentationType))
    file.segments = top.text(SegmentationType) == "LABELMAP" ? 1 : int(top.sequence(Segments).length());
  if (file.frames < 1 || file.columns < 1 || file.rows < 1 || file.samples < 1 || file.samples > 4)
    throw Problem{"it is truncated, or its sizes are wrong"};
  snprintf(file.unsupported, sizeof file.unsupported, "%s", whyUnsupported(top, file));
}

// An enhanced file has an attribute in a group of the frame's own, or in one that all share. Others have it at the top.
inline void describeFrame(const Attributes &top, const Attributes &own, const Attributes &shared,
                          const Attributes &segments, DicomFrame &frame) {
  auto holder = [&](Tag group, Tag tag) {
    for (const Attributes &place : {own.sequence(group).item(0), shared.sequence(group).item(0), top}) {
      if (place.has(tag)) return place;
    }
    return top.sequence(DetectorInformation).item(0);
  };
  frame.hasPosition = holder(PlanePosition, ImagePosition).numbers(ImagePosition, frame.position, 3);
  double directions[6] = {}, spacings[2] = {1, 1};
  frame.hasOrientation = holder(PlaneOrientation, ImageOrientation).numbers(ImageOrientation, directions, 6);
  memcpy(frame.orientation, directions, sizeof directions);
  if (!holder(PixelMeasures, PixelSpacing).numbers(PixelSpacing, spacings, 2) &&
      !top.numbers(ImagerPixelSpacing, spacings, 2))
    top.numbers(NominalScannedPixelSpacing, spacings, 2);
  // The distance between rows comes first.
  frame.spacing[0] = spacings[1], frame.spacing[1] = spacings[0];
  frame.thickness = holder(PixelMeasures, SpacingBetweenSlices).number(SpacingBetweenSlices, 0);
  if (frame.thickness == 0 && !top.has(FrameTime))
    frame.thickness = holder(PixelMeasures, SliceThickness).number(SliceThickness, 0);
  frame.slope = holder(PixelValueTransformation, RescaleSlope).number(RescaleSlope, top.number(DoseGridScaling, 1));
  frame.intercept = holder(PixelValueTransformation, RescaleIntercept).number(RescaleIntercept, 0);
  if (segments.length() < 2 || top.text(SegmentationType) == "LABELMAP") return;
  const int number = holder(SegmentIdentification, ReferencedSegmentNumber).integer(ReferencedSegmentNumber, -1);
  while (segments.item(frame.segment).integer(SegmentNumber, -2) != number) {
    if (size_t(++frame.segment) == segments.length()) throw Problem{"a frame of it belongs to none of its segments"};
  }
}

// Frames without positions of their own follow the first along its normal: at a dose grid's offsets, or evenly.
inline void describeFrames(const Attributes &top, DicomFrame *frames, int count) {
  Attributes perFrame = top.sequence(PerFrameGroups), shared = top.sequence(SharedGroups).item(0);
  if (perFrame.length() > 0 && perFrame.length() != size_t(count))
    throw Problem{"its per-frame groups do not fit its Number of Frames"};
  const Attributes segments = top.sequence(Segments);
  double *offsets = new double[count];
  bool hasOffsets = count > 1 && top.numbers(GridFrameOffsets, offsets, count);
  for (int index = 0; index < count; index++) {
    DicomFrame &frame = frames[index];
    describeFrame(top, perFrame.item(index), shared, segments, frame);
    if (perFrame.item(index).has(PlanePosition) || shared.has(PlanePosition)) continue;
    double distance = hasOffsets ? offsets[index] - offsets[0] : index * frame.thickness, *row = frame.orientation[0],
           *column = frame.orientation[1];
    for (int i = 0; i < 3; i++)
      frame.position[i] += distance * (row[(i + 1) % 3] * column[(i + 2) % 3] - row[(i + 2) % 3] * column[(i + 1) % 3]);
  }
  delete[] offsets;
}

}  // namespace dd

#endif
