// The values of a program's inputs. No run changes them, so the same values can be run again.
#ifndef DD_CORE_INPUTS_H
#define DD_CORE_INPUTS_H

#include "core/session.h"
#include "io/load.h"

namespace dd {

// An image in the program's world space. The samples may be shared with runs in other spaces.
struct PlacedImage {
  ArrayHeader header;
  ResidentImage *samples;
};

class Inputs : NoCopy {
 public:
  // The inputs begin with their defaults, but for those that are files.
  Inputs(Session &session, Services &services);

  // In the layout of the globals, in which all but the inputs is zero, as are the images.
  const char *bytes() const { return block.data(); }

  bool hasValue(const Input &input) const { return slotOf(input).origin != Origin::None; }
  // `value` is in the layout of the globals. The input is neither an image nor dynamic.
  void set(const Input &input, const void *value);
  // For an image or a dynamic sequence. An image shares an array's samples if it can, unless `copies` forbids it.
  void load(const Input &input, const ArraySource &source, bool copies = false);
  // Loads the input's default file, unless it has a value.
  void loadDefault(const Input &input);
  // Fails if an input has no value and no default; else loads the default files that are needed.
  void complete();
  // Comes between runs. Default files will be looked at anew, and texts that no input holds any more are freed.
  void refresh();

  const ArrayHeader &headerOf(const Input &image) const { return slotOf(image).image->header; }
  // The inputs are complete. Fills in one for each image input, by the image's number, and gives the world space.
  Space placeImages(PlacedImage *placed);

  Space space = Space::None;  // the user's choice of world space; None leaves it to the first anatomical image

 private:
  enum class Origin { None, DefaultFile, Given };

  // What one input owns.
  struct Slot : NoCopy {
    ~Slot() { clear(); }
    void clear();

    Origin origin = Origin::None;
    dd_seq sequence = {};
    ImageCache *cache = nullptr;
    ImageCache::Entry *image = nullptr;
    Owned<ResidentImage> converted;  // if another run keeps the cache's conversion for another space
  };

  Slot &slotOf(const Input &input) const { return slots[&input - program.inputs.begin()]; }
  void installDefault(const Input &input);
  void replaceSequence(const Input &input, dd_seq sequence);
  void loadImageInto(Slot &slot, const Input &input, const ArraySource &source, bool copies);
  void noteLoading(const ArraySource &source) const;
  PlacedImage place(Slot &slot, Space world);
  template <class Use> void forEachString(Use use);

  Session &session;
  Services &services;
  const Program &program;
  List<char> block;
  Objects<Slot> slots;
};

ElementType elementTypeOf(const Description &program, const DataType &type);
ImageType imageTypeOf(const Description &program, const Input &input);

inline bool isImage(const Input &input) { return input.dimension > 0; }
inline bool comesFromArray(const Input &input) { return isImage(input) || input.type.dynamic; }

}  // namespace dd

#endif
