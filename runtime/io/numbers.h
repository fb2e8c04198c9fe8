// Numbers as text, in files and on the command line. A number is read whole, or refused.
#ifndef DD_IO_NUMBERS_H
#define DD_IO_NUMBERS_H

#include "core/samples.h"
#include "core/text.h"

namespace dd {

enum class Parsed { Whole, NotNumber, Fraction, TooLarge, TooSmall };

// Takes decimal and hexadecimal numbers, and for reals `inf` and `nan`. An integer may be written as 2.0 or 1e6.
// A real is rounded once; if that makes it 0 or infinite, it is stored all the same.
Parsed parseNumber(const char *word, SampleType type, void *to);
// Says why a word was refused. It follows "which".
const char *explain(Parsed problem, SampleType type);

// Adds a sample, with the fewest digits that read back as the same value.
void addNumber(Text &text, const void *sample, SampleType type);
inline void addNumber(Text &text, double value) { addNumber(text, &value, SampleType::Float64); }

}  // namespace dd

#endif
