// A run's globals, with the sequences that global code has stored in them.
#ifndef DD_CORE_GLOBALS_H
#define DD_CORE_GLOBALS_H

#include "core/empty-space.h"
#include "core/inputs.h"
#include "core/smoothing.h"

namespace dd {

class Globals : NoCopy {
 public:
  // The inputs are complete, and must stay as they are for as long as the globals exist.
  Globals(Session &session, const Program &program, Inputs &inputs);
  ~Globals();

  char *bytes() const { return block.data(); }
  GlobalsView view() const { return {block.data(), images.data(), skipping->view()}; }
  EmptySpace &emptySpace() { return *skipping; }

  // The anatomical space of the program's positions, or None.
  Space worldSpace() const { return space; }
  // The image's axes and geometry in that space.
  const ArrayHeader &headerOf(int image) const { return placed[image].header; }
  void listPagedImages(List<PagedImage *> &paged) const;
  void smooth(int number, int source, const Smoothing &how);

  // Comes after global code has run, while its scratch memory is still there.
  void keepSequences();
  // Lets strands hold the present sequences without copying them.
  void fixSequences();

 private:
  dd_seq &sequenceAt(Size index) const { return *reinterpret_cast<dd_seq *>(&block[sequences[index].offset]); }

  void install(int number);

  Session &session;
  const Program &program;
  const Span<const GlobalSequence> sequences;
  Space space;
  Objects<PlacedImage> placed;
  Objects<Owned<ResidentImage>> smoothed;  // by the image's number
  List<char> block;
  List<ResidentImage *> images;
  Owned<EmptySpace> skipping;
  List<dd_seq> kept;   // for each of the sequences, the last value that was kept
  List<dd_seq> fixed;  // owned here until the run ends
};

}  // namespace dd

#endif
