// The header of NIfTI-1 and NIfTI-2, which have the same fields at other offsets and in other types. Analyze 7.5 has
// the layout of NIfTI-1, without an orientation.
#ifndef DD_IO_FORMATS_NIFTI_H
#define DD_IO_FORMATS_NIFTI_H

#include "core/samples.h"

namespace dd::nifti {

struct Field {
  struct {
    int offset;
    SampleType type;
  } versions[2];
};

constexpr SampleType I16 = SampleType::Int16, I32 = SampleType::Int32, I64 = SampleType::Int64,
                     F32 = SampleType::Float32, F64 = SampleType::Float64;

// Named as in the standard. Quatern is b, c and d, followed by the offset; Srow is the three rows.
constexpr Field SizeofHdr = {{{0, I32}, {0, I32}}}, Dim = {{{40, I16}, {16, I64}}}, IntentP = {{{56, F32}, {80, F64}}},
                IntentCode = {{{68, I16}, {504, I32}}}, Datatype = {{{70, I16}, {12, I16}}},
                Bitpix = {{{72, I16}, {14, I16}}}, Pixdim = {{{76, F32}, {104, F64}}},
                VoxOffset = {{{108, F32}, {168, I64}}}, SclSlope = {{{112, F32}, {176, F64}}},
                SclInter = {{{116, F32}, {184, F64}}}, XyztUnits = {{{123, SampleType::UInt8}, {500, I32}}},
                QformCode = {{{252, I16}, {344, I32}}}, SformCode = {{{254, I16}, {348, I32}}},
                Quatern = {{{256, F32}, {352, F64}}}, Srow = {{{280, F32}, {400, F64}}};

enum Intent { GeneralMatrix = 1004, SymmetricMatrix = 1005, Displacement = 1006, Vector = 1007, Points = 1008 };
enum { Rgb24 = 128, Rgba32 = 2304 };

// The `datatype` of each SampleType.
constexpr int datatypes[] = {256, 2, 4, 512, 8, 768, 1024, 1280, 16, 64, 2};

// The `intent_name` by which dbuild says that it has left vectors or tensors in their own space, as in "frame=LPS".
constexpr const char *FramePrefix = "frame=";

struct Header {
  Size size() const { return isVersion2 ? 540 : 348; }
  char *magic() { return bytes + (isVersion2 ? 4 : 344); }
  char *intentName() { return bytes + (isVersion2 ? 508 : 328); }
  double get(const Field &field, int index = 0) const;
  void set(const Field &field, double value, int index = 0);

  bool isVersion2 = false, isSwapped = false;
  char bytes[544] = {};  // with the four that say that no extension follows
};

}  // namespace dd::nifti

#endif
