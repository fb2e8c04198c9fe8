// Fills the globals from the inputs, and owns the sequences that global code builds.
#include "core/globals.h"

#include "core/paged-image.h"
#include "core/values.h"

namespace dd {

// Writes a dd_image. Where only a device has the samples, their address is null.
static void storeImage(const Program &program, const PlacedImage &image, char *to) {
  double transforms[2][3][4];
  worldToIndex(image.header, transforms[0]);
  indexToWorld(image.header, transforms[1]);
  storeAs(to, samplesOf(image.header, image.samples->onHost.samples));
  for (int entry = 0; entry < 24; entry++) {
    storeReal(program, to + sizeof(dd_samples) + entry * program.realBytes, transforms[entry / 12][entry / 4 % 3][entry % 4]);
  }
}

Globals::Globals(Session &session, const Program &program, Inputs &inputs)
    : session(session),
      program(program),
      sequences(program.globalSequences),
      placed(program.images),
      smoothed(program.images),
      images(program.images) {
  block.append(inputs.bytes(), program.globalBytes);
  skipping.reset(new EmptySpace(program, block.data(), images.data()));
  for (Size index = 0; index < sequences.count; index++) kept.push(sequenceAt(index));
  space = inputs.placeImages(placed.begin());
  for (const Input &input : program.inputs) {
    if (isImage(input)) install(input.offset / program.imageBytes);
  }
}

void Globals::install(int number) {
  ResidentImage &image = *placed[number].samples;
  if (program.probedByGlobalCode[number]) {
    image.bringToHost(session.hardware());
    image.staysOnHost = true;
  }
  images[number] = &image;
  storeImage(program, placed[number], &block[number * program.imageBytes]);
}

void Globals::listPagedImages(List<PagedImage *> &paged) const {
  for (const Input &input : program.inputs) {
    const ResidentImage *image = isImage(input) ? images[input.offset / program.imageBytes] : nullptr;
    if (image && image->isPaged()) paged.push(&PagedImage::of(image->onHost));
  }
}

void Globals::smooth(int number, int source, const Smoothing &how) {
  const SampleType real = sampleTypeOf(program, Scalar::Real);
  const Array image = smoothGaussian(*placed[source].samples, placed[source].header, real, how, session.hardware());
  smoothed[number].reset(new ResidentImage(image));
  placed[number] = {smoothed[number]->header, &*smoothed[number]};
  install(number);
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
