// The runtime is compiled for the oldest processor, so only the functions that say so use newer instructions.
#include "cpu/sieve.h"

#include <string.h>

#include "core/values.h"
#include "cpu/store.h"

namespace dd {

Sieve::Sieve(const unsigned char *status, Size strands, int set) {
  static_assert(DD_ACTIVE == 0 && DD_STABLE == 1 && DD_DEAD == 2, "a status has at most one bit");
  constexpr dd_u64 Ones = 0x0101010101010101;
  const dd_u64 active = set & DD_SET_ACTIVE ? Ones : 0, stable = set & DD_SET_STABLE ? Ones : 0;
  const auto sift = [&](dd_u64 eight) {
    const dd_u64 flags = (~(eight | eight >> 1) & active) | (eight & stable);
    wanted += flags * Ones >> 56;
    return dd_u32(flags * 0x0102040810204080 >> 56);
  };
  const auto siftGroup = [&](const unsigned char *sixteen) {
    return static_cast<unsigned short>(sift(loadAs<dd_u64>(sixteen)) | sift(loadAs<dd_u64>(sixteen + 8)) << 8);
  };
  const Size whole = strands / 16;
  for (Size group = 0; group < whole; group++) masks[group] = siftGroup(status + 16 * group);
  unsigned char rest[16];
  memset(rest, DD_DEAD, sizeof rest);
  memcpy(rest, status + 16 * whole, strands % 16);
  masks[whole] = siftGroup(rest);
}

// How far the vector code has come: the groups of 16 strands that it has been through, and the values that it has written.
struct Sifted {
  Size groups, values;
};

#ifdef __x86_64__
#define DD_AVX512 __attribute__((target("avx512f,bmi2,popcnt")))

typedef int WordVector __attribute__((vector_size(64)));

static bool hasAvx512() { return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("bmi2"); }

// Each of these stores whole vectors, so it leaves the last values to the plain loop.
template <unsigned Width> DD_AVX512 static Sifted copyWords(const unsigned short *masks, Size wanted, char *to, const char *from) {
  constexpr dd_u64 Repeat = (1 << Width) - 1, Spread = (~dd_u64(0) >> (64 - 16 * Width)) / Repeat;
  Sifted done = {};
  for (; done.values + 32 <= wanted; done.values += __builtin_popcount(masks[done.groups++])) {
    dd_u64 bits = __builtin_ia32_pdep_di(masks[done.groups], Spread) * Repeat;
#pragma GCC unroll 4
    for (unsigned part = 0; part < Width; part++, bits >>= 16, from += sizeof(WordVector)) {
      WordVector words;
      memcpy(&words, from, sizeof words);
      words = __builtin_ia32_compresssi512_mask(words, words, bits & 0xffff);
      memcpy(to, &words, sizeof words);
      to += sizeof(int) * __builtin_popcount(bits & 0xffff);
    }
  }
  return done;
}

DD_AVX512 static Sifted listNumbers(const unsigned short *masks, Size wanted, dd_u32 *to, dd_u32 first) {
  typedef dd_u32 Numbers __attribute__((vector_size(64)));
  Numbers numbers = Numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + first;
  Sifted done = {};
  for (; done.values + 16 <= wanted; done.values += __builtin_popcount(masks[done.groups++]), numbers += 16) {
    const WordVector packed = __builtin_ia32_compresssi512_mask(WordVector(numbers), WordVector(numbers), masks[done.groups]);
    memcpy(to + done.values, &packed, sizeof packed);
  }
  return done;
}
#endif

// Calls use(place, strand) for the wanted strands that the vector code has left.
template <class Use> static void forTheRest(const unsigned short *masks, Size wanted, Sifted done, Use use) {
  // Whether a strand is wanted cannot be predicted, so each is used, and overwritten by the next if it is not.
  for (; done.values + 16 < wanted; done.groups++) {
#pragma GCC unroll 4
    for (Size bit = 0, mask = masks[done.groups]; bit < 16; bit++, mask >>= 1) {
      use(done.values, 16 * done.groups + bit);
      done.values += mask & 1;
    }
  }
  for (; done.values < wanted; done.groups++) {
    for (dd_u32 mask = masks[done.groups]; mask != 0; mask &= mask - 1) use(done.values++, 16 * done.groups + __builtin_ctz(mask));
  }
}

void Sieve::copy(char *to, const char *from, Size bytes) const {
  Sifted done = {};
#ifdef __x86_64__
  constexpr decltype(&copyWords<1>) byWidth[] = {copyWords<1>, copyWords<2>, copyWords<3>, copyWords<4>};
  if (bytes % 4 == 0 && bytes / 4 - 1 < 4 && hasAvx512()) done = byWidth[bytes / 4 - 1](masks, wanted, to, from);
#endif
  withWidth(bytes, [&](auto width) {
    forTheRest(masks, wanted, done, [=](Size place, Size strand) { memmove(to + place * width, from + strand * width, width); });
  });
}

void Sieve::list(dd_u32 *to, dd_u32 first) const {
  Sifted done = {};
#ifdef __x86_64__
  if (hasAvx512()) done = listNumbers(masks, wanted, to, first);
#endif
  forTheRest(masks, wanted, done, [=](Size place, Size strand) { to[place] = first + dd_u32(strand); });
}

}  // namespace dd
