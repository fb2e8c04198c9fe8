// Fills the globals from inputs, and owns what they point to.
#include "core/globals.h"

#include <string.h>

#include "core/values.h"

namespace dd {

Globals::Globals(Services &services)
    : services(services),
      block(table.globalBytes),
      given(table.inputs.count),
      images(table.images),
      imageBytes(table.images),
      kept(table.globalSequences.count) {
  block.fillBytes(0);
  given.fillBytes(0);
  imageBytes.fillBytes(0);
  kept.fillBytes(0);
}

Globals::~Globals() {
  for (dd_seq &sequence : kept) freeSequence(sequence);
  for (dd_seq &sequence : fixed) freeSequence(sequence);
}

void Globals::storeLiterals(const Input &input, char *to) {
  Scalar scalar = input.type.scalar;
  for (int index = 0; index < input.valueCount; index++, to += bytesOf(scalar)) {
    const Literal &literal = input.values[index];
    if (scalar == Scalar::Real) storeReal(to, literal.real);
    else if (scalar == Scalar::Int) storeInt(to, literal.integer);
    else if (scalar == Scalar::Bool) storeAs(to, dd_bool(literal.integer));
    else storeAs(to, services.strings.intern(literal.text));
  }
}

void Globals::installDefaults() {
  for (const Input &input : table.inputs) {
    if (!input.hasDefault || input.file) continue;
    if (input.type.dynamic) {
      Size length = input.valueCount / greater(input.type.components, 1);
      replaceSequence(input.offset, allocateSequence(length, bytesOf(input.type)));
    }
    storeLiterals(input, input.type.dynamic ? elementsOf(sequenceAt(input.offset)) : &block[input.offset]);
    hasValue(input) = true;
  }
}

void Globals::set(const Input &input, const void *value) {
  if (bytesOf(input.type) > 0) memcpy(&block[input.offset], value, bytesOf(input.type));
  hasValue(input) = true;
}

void Globals::replaceSequence(int offset, dd_seq value) {
  Size index = 0;
  while (table.globalSequences[index].offset != offset) index++;
  freeSequence(kept[index]);
  sequenceAt(offset) = kept[index] = value;
}

ElementType elementTypeOf(const DataType &type) { return {type.components, sampleTypeOf(type.scalar), type.text}; }

static ImageType imageTypeOf(const Input &input) {
  // In the order of the DD_SAMPLE_*.
  const SampleType samples[] = {sampleTypeOf(Scalar::Real), SampleType::Int8, SampleType::UInt8, SampleType::Int16,
                                SampleType::UInt16};
  return {input.dimension, input.type.components, samples[input.sample], isMatrix(input.type), input.type.text};
}

void Globals::storeImage(const Input &input) {
  const Array &image = imageOf(input);
  double toIndex[3][4];
  worldToIndex(image, toIndex);
  char *to = &block[input.offset];
  storeAs(to, samplesOf(image));
  for (int entry = 0; entry < 12; entry++) {
    storeReal(to + sizeof(dd_samples) + entry * table.realBytes, toIndex[entry / 4][entry % 4]);
  }
  imageBytes[input.offset / table.imageBytes] = image.bytes();
}

void Globals::load(const Input &input, const ArraySource &source) {
  Logged logged(services.log, isImage(input) ? "load image" : "load sequence");
  if (services.verbose && source.path) fprintf(stderr, "loading %s\n", source.path);
  if (isImage(input)) {
    Array image = loadImage(source, imageTypeOf(input), input.name);
    imageOf(input) = image.memory() == Memory::Borrowed ? image.copy() : image;
    storeImage(input);
  } else {
    replaceSequence(input.offset, loadSequence(source, elementTypeOf(input.type), input.name));
  }
  hasValue(input) = true;
}

// The inputs are in the order of their declarations, whatever the order in which they were set.
void Globals::unifySpaces() {
  Space world = space;
  for (const Input &input : table.inputs) {
    if (!isImage(input)) continue;
    if (world == Space::None) world = spaceOf(imageOf(input));
    hasValue(input) = false;
    try {
      imageOf(input) = inSpace(moved(imageOf(input)), world);
    } catch (const Error &error) {
      fail("cannot bring the image \"%s\" into the world space: %s", input.name ? input.name : input.file, error.message);
    }
    hasValue(input) = true;
    storeImage(input);
  }
}

void Globals::loadDefault(const Input &input) {
  if (!hasValue(input) && input.file) load(input, {input.file, {}});
}

void Globals::completeInputs() {
  for (const Input &input : table.inputs) {
    if (!hasValue(input) && !input.file) fail("undefined input \"%s\"", input.name);
  }
  for (const Input &input : table.inputs) loadDefault(input);
  unifySpaces();
}

void Globals::keepSequences() {
  List<dd_seq> unowned;
  for (Size index = 0; index < kept.size(); index++) {
    dd_seq &value = sequenceAt(table.globalSequences[index].offset);
    if (keepSequence(value, kept[index], table.globalSequences[index].elementBytes, true)) unowned.push(kept[index]);
    kept[index] = value;
  }
  for (dd_seq &sequence : unowned) freeSequence(sequence);
}

void Globals::fixSequences() {
  for (Size index = 0; index < kept.size(); index++) {
    fixed.push(kept[index]);
    kept[index].tag = FixedSequence;
    sequenceAt(table.globalSequences[index].offset) = kept[index];
  }
}

}  // namespace dd
