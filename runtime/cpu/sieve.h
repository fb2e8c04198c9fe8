// Picks strands out by their status. With AVX-512 that takes one instruction for 16 words, several times faster than
// the branch-free loop that other processors run.
#ifndef DD_CPU_SIEVE_H
#define DD_CPU_SIEVE_H

#include "core/memory.h"

namespace dd {

// Some consecutive strands, of which those in a DD_SET_* are wanted.
class Sieve {
 public:
  static constexpr Size MostStrands = 2048;

  Sieve(const unsigned char *status, Size strands, int set);

  Size count() const { return wanted; }
  // Copies their values, of so many bytes each, and writes nothing past the last. `to` may lie before `from` in one array.
  void copy(char *to, const char *from, Size bytes) const;
  // Writes their numbers, given that of the first strand.
  void list(dd_u32 *to, dd_u32 first) const;

 private:
  unsigned short masks[MostStrands / 16 + 1];  // a bit for each strand
  Size wanted = 0;
};

}  // namespace dd

#endif
