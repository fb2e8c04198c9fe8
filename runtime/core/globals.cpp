// Fills the globals from the inputs, and owns the sequences that global code builds.
#include "core/globals.h"

#include "core/values.h"

namespace dd {

// Writes a dd_image. Where only a device has the samples, their address is null.
static void storeImage(const Program &program, const PlacedImage &image, char *to) {
  double toIndex[3][4];
  worldToIndex(image.header, toIndex);
  storeAs(to, samplesOf(image.header, image.samples->onHost.samples));
  for (int entry = 0; entry < 12; entry++) {
    storeReal(program, to + sizeof(dd_samples) + entry * program.realBytes, toIndex[entry / 4][entry % 4]);
  }
}

Globals::Globals(Session &session, const Program &program, Inputs &inputs) : sequences(program.globalSequences) {
  block.append(inputs.bytes(), program.globalBytes);
  for (Size index = 0; index < sequences.count; index++) kept.push(sequenceAt(index));

  Objects<PlacedImage> placed(program.images);
  inputs.placeImages(placed.begin());
  for (int number = 0; number < program.images; number++) {
    ResidentImage &image = *placed[number].samples;
    if (program.probedByGlobalCode[number]) {
      image.bringToHost(session.hardware());
      image.staysOnHost = true;
    }
    images.push(&image);
    storeImage(program, placed[number], &block[number * program.imageBytes]);
  }
}

Globals::~Globals() {
  for (dd_seq &sequence : kept) freeSequence(sequence);
  for (dd_seq &sequence : fixed) freeSequence(sequence);
}

void Globals::keepSequences() {
  List<dd_seq> unowned;
  for (Size index = 0; index < kept.size(); index++) {
    dd_seq &value = sequenceAt(index);
    if (keepSequence(value, kept[index], sequences[index].elementBytes, true)) unowned.push(kept[index]);
    kept[index] = value;
  }
  for (dd_seq &sequence : unowned) freeSequence(sequence);
}

void Globals::fixSequences() {
  for (Size index = 0; index < kept.size(); index++) {
    fixed.push(kept[index]);
    kept[index].tag = FixedSequence;
    sequenceAt(index) = kept[index];
  }
}

}  // namespace dd
