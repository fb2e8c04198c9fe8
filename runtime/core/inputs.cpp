// Sets inputs from defaults, values, arrays and files, and brings their images into one world space.
#include "core/inputs.h"

#include <string.h>

#include "core/components.h"
#include "core/values.h"

namespace dd {

ElementType elementTypeOf(const Description &program, const DataType &type) {
  return {type.components, sampleTypeOf(program, type.scalar), type.text};
}

ImageType imageTypeOf(const Description &program, const Input &input) {
  // In the order of the DD_SAMPLE_*.
  const SampleType samples[] = {sampleTypeOf(program, Scalar::Real), SampleType::Int8, SampleType::UInt8,
                                SampleType::Int16, SampleType::UInt16};
  return {input.dimension, input.type.components, samples[input.sample], isMatrix(input.type), input.type.text};
}

void Inputs::Slot::clear() {
  freeSequence(sequence);
  converted.reset();
  if (image) cache->release(image);
  image = nullptr;
  origin = Origin::None;
}

Inputs::Inputs(Session &session, Services &services)
    : session(session),
      services(services),
      program(services.program),
      block(program.globalBytes),
      slots(program.inputs.count) {
  block.fillBytes(0);
  for (Slot &slot : slots) slot.cache = &session.images;
  for (const Input &input : program.inputs) {
    if (input.hasDefault && !input.file) installDefault(input);
  }
}

void Inputs::installDefault(const Input &input) {
  char *to = &block[input.offset];
  if (input.type.dynamic) {
    const Size length = input.valueCount / greater(input.type.components, 1);
    replaceSequence(input, allocateSequence(length, bytesOf(program, input.type)));
    to = elementsOf(slotOf(input).sequence);
  }
  const Scalar scalar = input.type.scalar;
  for (int index = 0; index < input.valueCount; index++, to += bytesOf(program, scalar)) {
    const Literal &literal = input.values[index];
    if (scalar == Scalar::Real) storeReal(program, to, literal.real);
    else if (scalar == Scalar::Int) storeInt(program, to, literal.integer);
    else if (scalar == Scalar::Bool) storeAs(to, dd_bool(literal.integer));
    else storeAs(to, services.strings.intern(literal.text));
  }
  slotOf(input).origin = Origin::Given;
}

void Inputs::set(const Input &input, const void *value) {
  if (Size bytes = bytesOf(program, input.type)) memcpy(&block[input.offset], value, bytes);
  slotOf(input).origin = Origin::Given;
}

// A run sees the sequence as fixed, so it neither appends in place nor frees it.
void Inputs::replaceSequence(const Input &input, dd_seq sequence) {
  slotOf(input).clear();
  slotOf(input).sequence = sequence;
  sequence.tag = FixedSequence;
  storeAs(&block[input.offset], sequence);
}

void Inputs::noteLoading(const ArraySource &source) const {
  if (services.verbose && source.path) fprintf(stderr, "loading %s\n", source.path);
}

// Larger images are paged even if they would fit, so that a run pays for what it touches. A rank of an MPI job is likely
// to touch only a part, and any other device takes all of an image anyway.
static Size mostWholeBytes(const Session &session) {
  return session.job ? 64 << 20 : session.backend.listDevices ? ~Size(0) : 1 << 30;
}

void Inputs::loadImageInto(Slot &slot, const Input &input, const ArraySource &source, bool copies) {
  const auto replaceBy = [&](ImageCache::Entry *entry) {
    slot.clear();
    slot.image = entry;
    slot.origin = Origin::Given;
  };
  const ImageType type = imageTypeOf(program, input);
  if (ImageCache::Entry *found = source.path ? session.images.find(source.path, type) : nullptr) return replaceBy(found);

  Logged logged(services.log, "load image");
  noteLoading(source);
  Owned<FileStamps> stamps(source.path && !session.isForOneRun ? new FileStamps : nullptr);
  FileNames opened;
  if (stamps) stamps->begin(source.path);
  const Array image = loadImage(source, type, input.name, &opened, mostWholeBytes(session));
  if (stamps) stamps->finish(opened);
  if (services.verbose && image.memory() == Memory::Paged) fprintf(stderr, "paging %s\n", source.path);
  replaceBy(session.images.add(copies && image.memory() == Memory::Borrowed ? image.copy() : image));
  if (stamps) session.images.remember(*slot.image, source.path, type, stamps);
}

void Inputs::load(const Input &input, const ArraySource &source, bool copies) {
  if (isImage(input)) return loadImageInto(slotOf(input), input, source, copies);
  Logged logged(services.log, "load sequence");
  noteLoading(source);
  replaceSequence(input, loadSequence(source, elementTypeOf(program, input.type), input.name));
  slotOf(input).origin = Origin::Given;
}

void Inputs::loadDefault(const Input &input) {
  if (hasValue(input) || !input.file) return;
  load(input, {input.file, {}});
  slotOf(input).origin = Origin::DefaultFile;
}

void Inputs::complete() {
  for (const Input &input : program.inputs) {
    if (!hasValue(input) && !input.file) fail("undefined input \"%s\"", input.name);
  }
  for (const Input &input : program.inputs) loadDefault(input);
}

template <class Use> void Inputs::forEachString(Use use) {
  for (const Input &input : program.inputs) {
    if (input.type.scalar != Scalar::String || !hasValue(input)) continue;
    const dd_seq &sequence = slotOf(input).sequence;
    char *first = input.type.dynamic ? elementsOf(sequence) : &block[input.offset];
    const Size count = Size(input.type.components) * (input.type.dynamic ? sequence.length : 1);
    for (dd_string &string : Span<dd_string>{reinterpret_cast<dd_string *>(first), count}) use(string);
  }
}

void Inputs::refresh() {
  for (const Input &input : program.inputs) {
    if (slotOf(input).origin != Origin::DefaultFile) continue;
    if (isImage(input)) slotOf(input).clear();
    else replaceSequence(input, {});
  }
  // Only the first pass can fail, and it changes no input.
  Strings held(program.strings);
  forEachString([&](dd_string &string) { held.intern(services.strings[string]); });
  forEachString([&](dd_string &string) { string = held.intern(services.strings[string]); });
  services.strings.swap(held);
}

PlacedImage Inputs::place(Slot &slot, Space world) {
  ResidentImage &image = *slot.image;
  const Geometry &geometry = image.header.geometry;
  const bool moves = isAnatomical(geometry.space) && isAnatomical(world) && geometry.space != world;
  if (!moves || !isGeometric(image.header.axes[0], geometry)) {
    Array withoutSamples;
    static_cast<ArrayHeader &>(withoutSamples) = image.header;
    return {inSpace(withoutSamples, world), &image};
  }
  const auto fits = [&](Owned<ResidentImage> &converted) {
    return converted && converted->header.geometry.space == world;
  };
  // Another run may be using the cache's conversion.
  const bool isTaken = image.converted && !fits(image.converted) && slot.image->users > 1;
  Owned<ResidentImage> &converted = isTaken ? slot.converted : image.converted;
  if (!fits(converted)) {
    converted.reset();
    image.bringToHost(session.hardware());
    // With no later run to think of, the samples are converted where they are.
    converted.reset(new ResidentImage(inSpace(session.isForOneRun ? moved(image.onHost) : Array(image.onHost), world)));
  }
  return {converted->header, &*converted};
}

// The inputs are in the order of their declarations, whatever the order in which they were set.
Space Inputs::placeImages(PlacedImage *placed) {
  Space world = space;
  for (const Input &input : program.inputs) {
    if (!isImage(input)) continue;
    if (world == Space::None) world = spaceOf(headerOf(input));
    try {
      placed[input.offset / program.imageBytes] = place(slotOf(input), world);
    } catch (const Error &error) {
      const char *name = input.name ? input.name : input.file;
      fail("cannot bring the image \"%s\" into the world space: %s", name, error.message);
    }
  }
  return world;
}

}  // namespace dd
