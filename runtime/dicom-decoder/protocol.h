// What the runtime and its DICOM decoder tell each other. The decoder is a small program around the library GDCM.
// It is built where GDCM's headers are, is carried inside each program, and is started when a DICOM file is met.
// It is a process of its own because GDCM aborts on some damaged files, and a program could not start without a C++
// library that it was linked with.
#ifndef DD_DICOM_DECODER_PROTOCOL_H
#define DD_DICOM_DECODER_PROTOCOL_H

namespace dd {

// The decoder sends a DicomStatus when it has started. Every answer begins with one too,
// and ends there if that has a problem.
struct DicomRequest {
  // -1 asks for a DicomFile, followed by a DicomFrame for each frame. Else it asks for that frame's pixels.
  int frame;
  char path[4096];
};

struct DicomStatus {
  char problem[256];
};

struct DicomFile {
  long frameBytes() const { return long(columns) * rows * samples * (bitsAllocated / 8); }

  char seriesUid[68], classUid[68], instanceUid[68], description[68];
  char unsupported[128];  // why its pixels cannot be used, if so; that matters only if its series is chosen
  bool isDamaged;         // whether that is because its attributes make no sense, or its pixels are missing
  int seriesNumber;
  int frames;  // 0 if it is no image, but a report or an index
  int columns, rows, samples, bitsAllocated, bitsStored;
  int segments;  // 0 if it is no segmentation
  bool isSigned, isReal;
  bool isDecodedWhole;  // whether it has several frames, and a decoder must hold them all to give one
  long offset;          // of its pixels, if they are plain little-endian numbers that need no decoder; else 0
};

struct DicomFrame {
  bool hasPosition, hasOrientation;
  double position[3];
  double orientation[2][3];  // along a row, and down a column
  double spacing[2];         // in the same order
  double thickness;
  double slope, intercept;
  int segment;    // its place among a segmentation's segments
  int order[28];  // sorts the frames at one position; the first number that differs decides
};

// The decoder's executable file. Both are null if it could not be built.
extern const char *const dicomDecoderBegin, *const dicomDecoderEnd;

}  // namespace dd

#endif
