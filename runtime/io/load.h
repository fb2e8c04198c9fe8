// Loads images and sequences. A result depends only on the source and the wanted type, so it can be kept and shared.
#ifndef DD_IO_LOAD_H
#define DD_IO_LOAD_H

#include "core/image.h"
#include "core/sequences.h"
#include "io/paths.h"

namespace dd {

// A file, or else an array in memory. With neither, a sequence is empty.
struct ArraySource {
  const char *path;
  Array array;
  const char *choices = "";  // of the array, as they would end a file's name
};

// What a program wants of a sequence's elements.
struct ElementType {
  int components;
  SampleType sample;
  const char *text;  // the sequence's type as the language writes it, for messages
};

// `name` is the variable's, for messages, and may be null. `opened` gets the names of all files that are read.
// The image is in its own world space: see `inSpace`. It shares the source's samples if their type and layout fit.
// A file whose image has more than `mostWhole` bytes, or is large for the budget, is paged if its format allows it.
Array loadImage(const ArraySource &source, const ImageType &type, const char *name, FileNames *opened = nullptr,
                Size mostWhole = ~Size(0));

// Gives an owned sequence.
dd_seq loadSequence(const ArraySource &source, const ElementType &type, const char *name);

// Adds the names of the files that hold the samples of a detached header. Any other file, or a bad one, has none.
void listDataFiles(const char *name, FileNames &names);

}  // namespace dd

#endif
