// Asks the processor what it can do. This file is compiled for the oldest one.
#include "cpu/processor.h"

#include <string.h>

#include "core/error.h"
#include "core/text.h"

#ifdef __x86_64__
#include <cpuid.h>

namespace dd {

enum Word { Basic, ExtendedB, ExtendedC, ExtendedD, Amd, Words };

// The processor may have wide registers that the operating system does not save.
static bool registersAreUsable(const char *macro, const unsigned *words) {
  if (strncmp(macro, "__AVX", 5) != 0) return true;
  unsigned needed = strncmp(macro, "__AVX512", 8) == 0 ? 0xe6 : 0x06, saved = 0, high;
  if (words[Basic] & bit_OSXSAVE) __asm__("xgetbv" : "=a"(saved), "=d"(high) : "c"(0));
  return (saved & needed) == needed;
}

void checkProcessor(Size features) {
  // In a virtual machine, asking takes longer than a small run.
  static Size confirmed = 0;
  if ((features & ~__atomic_load_n(&confirmed, __ATOMIC_RELAXED)) == 0) return;

  struct Feature {
    const char *macro;
    Word word;
    int bit;
  };
#define DD_DESCRIBE_FEATURE(macro, word, bit) {#macro, word, bit},
  static const Feature known[] = {DD_PROCESSOR_FEATURES(DD_DESCRIBE_FEATURE)};

  unsigned words[Words] = {}, unused;
  __get_cpuid(1, &unused, &unused, &words[Basic], &unused);
  __get_cpuid_count(7, 0, &unused, &words[ExtendedB], &words[ExtendedC], &words[ExtendedD]);
  __get_cpuid(0x80000001, &unused, &unused, &words[Amd], &unused);

  Text missing;
  for (const Feature &feature : known) {
    bool isPresent = (words[feature.word] >> feature.bit & 1) && registersAreUsable(feature.macro, words);
    if (isPresent || !(features >> (&feature - known) & 1)) continue;
    missing.add(missing.size() ? ", " : "").add(feature.macro + 2, strlen(feature.macro) - 4);
  }
  if (missing.size() == 0) return void(__atomic_or_fetch(&confirmed, features, __ATOMIC_RELAXED));
  fail("this program was built for a processor with %s, which this one lacks: build it here, or with --cpu",
       missing.string());
}

}  // namespace dd

#else
void dd::checkProcessor(Size) {}
#endif
