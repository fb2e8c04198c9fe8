// A world's globals, with the images and sequences that they point to, and the inputs that fill them.
#ifndef DD_CORE_GLOBALS_H
#define DD_CORE_GLOBALS_H

#include "io/load.h"
#include "core/strands.h"

namespace dd {

class Globals : NoCopy {
 public:
  explicit Globals(Services &services);
  ~Globals();

  char *bytes() const { return block.data(); }
  GlobalsView view() const { return {block.data(), imageBytes.data()}; }

  // Gives the inputs their defaults, except those that are files.
  void installDefaults();
  // `value` is in the layout of the globals. The input is neither an image nor dynamic.
  void set(const Input &input, const void *value);
  // Borrowed samples are copied.
  void load(const Input &input, const ArraySource &source);
  // Loads the input's default file, unless it has a value.
  void loadDefault(const Input &input);
  // Fails if an input has no value and no default; else loads the default files that are needed.
  // Then all images are brought into one world space.
  void completeInputs();

  // Comes after global code has run, while its scratch memory is still there.
  void keepSequences();
  // Lets strands hold the present sequences without copying them.
  void fixSequences();

  Space space = Space::None;  // the user's choice of world space; None leaves it to the first anatomical image

 private:
  bool &hasValue(const Input &input) { return given[&input - table.inputs.begin()]; }
  dd_seq &sequenceAt(int offset) const { return *reinterpret_cast<dd_seq *>(&block[offset]); }
  void replaceSequence(int offset, dd_seq value);
  Array &imageOf(const Input &input) const { return images[input.offset / table.imageBytes]; }
  void storeImage(const Input &input);
  void unifySpaces();
  void storeLiterals(const Input &input, char *to);

  Services &services;
  List<char> block;
  List<bool> given;
  Objects<Array> images;
  List<Size> imageBytes;
  List<dd_seq> kept;   // for each of table.globalSequences, the last value that was kept
  List<dd_seq> fixed;  // owned here until the world ends
};

ElementType elementTypeOf(const DataType &type);

inline bool isImage(const Input &input) { return input.dimension > 0; }
inline bool comesFromArray(const Input &input) { return isImage(input) || input.type.dynamic; }

}  // namespace dd

#endif
