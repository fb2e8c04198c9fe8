// The instruction sets that a compiler may use unasked, so that a program can say when the processor lacks one.
#ifndef DD_CPU_PROCESSOR_H
#define DD_CPU_PROCESSOR_H

#include "core/memory.h"

// X takes the compiler's macro, and the word of CPUID and the bit in it that announce the feature.
#define DD_PROCESSOR_FEATURES(X)                                                                                     \
  X(__SSE3__, Basic, 0) X(__SSSE3__, Basic, 9) X(__SSE4_1__, Basic, 19) X(__SSE4_2__, Basic, 20)                     \
  X(__POPCNT__, Basic, 23) X(__MOVBE__, Basic, 22) X(__AVX__, Basic, 28) X(__F16C__, Basic, 29) X(__FMA__, Basic, 12) \
  X(__AVX2__, ExtendedB, 5) X(__BMI__, ExtendedB, 3) X(__BMI2__, ExtendedB, 8) X(__LZCNT__, Amd, 5)                  \
  X(__SSE4A__, Amd, 6) X(__XOP__, Amd, 11) X(__FMA4__, Amd, 16) X(__AVX512F__, ExtendedB, 16)                        \
  X(__AVX512DQ__, ExtendedB, 17) X(__AVX512CD__, ExtendedB, 28) X(__AVX512BW__, ExtendedB, 30)                       \
  X(__AVX512VL__, ExtendedB, 31) X(__AVX512VBMI__, ExtendedC, 1) X(__AVX512VBMI2__, ExtendedC, 6)                    \
  X(__GFNI__, ExtendedC, 8) X(__AVX512VNNI__, ExtendedC, 11) X(__AVX512BITALG__, ExtendedC, 12)                      \
  X(__AVX512VPOPCNTDQ__, ExtendedC, 14) X(__AVX512FP16__, ExtendedD, 23)

namespace dd {

// The features of the file being compiled, the first in the lowest bit. A macro that is not set stands for its name.
static constexpr Size compiledFeatures() {
#define DD_SPELLING(macro) #macro
#define DD_IS_SET(macro, word, position) DD_SPELLING(macro)[0] == '1',
  constexpr bool isSet[] = {DD_PROCESSOR_FEATURES(DD_IS_SET)};
  Size features = 0;
  for (Size bit = 0; bit < sizeof isSet; bit++) features |= Size(isSet[bit]) << bit;
  return features;
}

// Fails if this processor lacks any of the features.
void checkProcessor(Size features);

}  // namespace dd

#endif
