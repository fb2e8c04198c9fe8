// Puts the frames that lie at one position in order: times, echoes and diffusion gradients.
#ifndef DD_DICOM_DECODER_ORDER_H
#define DD_DICOM_DECODER_ORDER_H

#include <algorithm>

#include "dicom-decoder/attributes.h"

namespace dd {

namespace philips {

constexpr Tag PhaseNumber = Tag(0x20011008), ImageKind = Tag(0x20051011), OfFrame = Tag(0x2005140f),
              BValueNumber = Tag(0x20051412), GradientNumber = Tag(0x20051413), LabelType = Tag(0x20051429),
              DiffusionOrder = Tag(0x20051596);

// A private tag means what the creator of its block says.
inline bool has(const Attributes &holder, Tag tag) {
  const Tag creator = Tag((tag & 0xffff0000) | (tag >> 8 & 0xff));
  return holder.has(tag) && strncasecmp(holder.text(creator).c_str(), "Philips", 7) == 0;
}

// Philips numbers its images and frames in any order, so only its own attributes tell which make a volume.
inline int *addOrder(const Attributes &holder, int *to) {
  auto text = [&](Tag tag) { return has(holder, tag) ? holder.text(tag) : ""; };
  const std::string kind = text(ImageKind);
  *to++ = kind == "M" ? 0 : kind[0];  // the magnitude goes first
  *to++ = kind.empty() ? 0 : atoi(holder.text(EchoNumber).c_str());
  *to++ = text(LabelType)[0];
  for (Tag tag : {PhaseNumber, DiffusionOrder, BValueNumber, GradientNumber}) *to++ = atoi(text(tag).c_str());
  return to;
}

}  // namespace philips

inline void orderFrames(const Attributes &top, DicomFrame *frames, int count) {
  constexpr size_t MostIndices = 10;
  auto number = [&](Tag tag) { return atoi(top.text(tag).c_str()); };
  const Attributes perFrame = top.sequence(PerFrameGroups);
  for (int index = 0; index < count; index++) {
    const Attributes own = perFrame.item(index), content = own.sequence(FrameContent).item(0);
    int *to = frames[index].order;
    *to++ = content.integer(TemporalPositionIndex, number(TemporalPosition));
    to = philips::addOrder(top, to);
    // Siemens may count the images of each volume or echo anew.
    for (Tag tag : {InstanceNumber, AcquisitionNumber}) *to++ = number(tag);
    *to++ = int(std::clamp(atof(top.text(EchoTime).c_str()), 0.0, 1e6) * 1000);
    content.binary(DimensionIndexValues).copy(reinterpret_cast<char *>(to), MostIndices * sizeof *to);
    if (philips::has(own, philips::OfFrame)) philips::addOrder(own.sequence(philips::OfFrame).item(0), to + MostIndices);
  }
}

}  // namespace dd

#endif
