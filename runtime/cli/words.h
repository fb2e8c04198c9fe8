// Reads the words of a command line as values. `option` names their option in messages.
#ifndef DD_CLI_WORDS_H
#define DD_CLI_WORDS_H

#include "core/memory.h"

namespace dd {

bool parseBool(const char *option, const char *word);
dd_i64 parseInt(const char *option, const char *word, int bytes);
Size parseCount(const char *option, const char *word);
double parseReal(const char *option, const char *word, int bytes);

}  // namespace dd

#endif
