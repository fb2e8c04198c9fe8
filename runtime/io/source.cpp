// Reads arrays through Teem and converts their samples.
#include "io/source.h"

#include "io/file.h"
#include "core/values.h"

namespace dd {

constexpr Size PieceScalars = 16384;

template <class From, class To> static void convertAll(const void *from, char *to, Size count) {
  for (Size index = 0; index < count; index++) {
    reinterpret_cast<To *>(to)[index] = To(loadAs<From>(static_cast<const From *>(from) + index));
  }
}

template <class To> static void convertToReal(const void *from, int type, char *to, Size count) {
  switch (type) {
    case nrrdTypeChar: return convertAll<signed char, To>(from, to, count);
    case nrrdTypeUChar: return convertAll<unsigned char, To>(from, to, count);
    case nrrdTypeShort: return convertAll<short, To>(from, to, count);
    case nrrdTypeUShort: return convertAll<unsigned short, To>(from, to, count);
    case nrrdTypeInt: return convertAll<dd_i32, To>(from, to, count);
    case nrrdTypeUInt: return convertAll<dd_u32, To>(from, to, count);
    case nrrdTypeLLong: return convertAll<dd_i64, To>(from, to, count);
    case nrrdTypeULLong: return convertAll<dd_u64, To>(from, to, count);
    case nrrdTypeFloat: return convertAll<float, To>(from, to, count);
    default: return convertAll<double, To>(from, to, count);
  }
}

static void convertToInteger(const void *from, int fromType, char *to, int toType, Size count, Fit fit) {
  for (Size index = 0; index < count; index++) {
    double value = nrrdDLookup[fromType](from, index);
    double whole = fit == Fit::NonZero ? value != 0 : __builtin_trunc(value);
    bool inRange = whole >= nrrdTypeMin[toType] && whole < nrrdTypeMax[toType] + 1;
    if (!inRange || (fit == Fit::Exactly && whole != value)) {
      Text number;
      fail("its value %s does not fit the type \"%s\" in which the program holds it", number.addReal(value, table.realBytes).string(),
           airEnumStr(nrrdType, toType));
    }
    nrrdDInsert[toType](to, index, whole);
  }
}

static void convert(const void *from, int fromType, char *to, int toType, Size count, Fit fit) {
  if (fromType == toType && fit != Fit::NonZero) memcpy(to, from, count * nrrdTypeSize[toType]);
  else if (toType == nrrdTypeFloat) convertToReal<float>(from, fromType, to, count);
  else if (toType == nrrdTypeDouble) convertToReal<double>(from, fromType, to, count);
  else convertToInteger(from, fromType, to, toType, count, fit);
}

Source::Source(const char *path) {
  open(path, true);
  // The samples lie in several files.
  if (!samples && !loaded->data) open(path, false);
  checkType();
}

Source::Source(const Nrrd *given) : array(given) {
  if (!given || !given->data) fail("it is empty");
  TeemCall().check(nrrdCheck(given));
  checkType();
}

void Source::checkType() const {
  if (array->type == nrrdTypeBlock) fail("its samples are blocks, not numbers");
}

void Source::open(const char *path, bool mayLeaveSamples) {
  file.reset(new InputFile(path));
  nrrdIoStateInit(io);
  Text folder;
  io->path = strdup(folder.add(path, baseName(path) - path).add(".").string());
  io->skipData = io->keepNrrdDataFileOpen = mayLeaveSamples && file->isNrrd();
  TeemCall().check(nrrdRead(loaded, file->stream(), io));
  if (io->skipData) samples = io->dataFile;
  if (samples != file->stream()) detached.stream = samples;
}

bool Source::swapsBytes() const {
  return io->encoding->endianMatters && io->endian != airEndianUnknown && io->endian != airMyEndian();
}

void Source::failAsTruncated(Size found) const {
  if (ferror(samples)) fail("%s", strerror(errno));
  fail("it is truncated: it has %lu of the %lu values that its header promises", found, scalars());
}

void Source::read(char *to, int type, Fit fit) {
  if (samples && io->encoding == nrrdEncodingRaw) return readRaw(to, type, fit);
  if (samples && io->encoding == nrrdEncodingAscii) return readText(to, type, fit);
  if (samples) decode();
  convert(array->data, array->type, to, type, scalars(), fit);
}

void Source::decode() {
  // The hex decoder adds to what it finds.
  loaded->data = calloc(scalars(), nrrdElementSize(loaded));
  if (!loaded->data) fail("out of memory");
  TeemCall().check(io->encoding->read(samples, loaded->data, scalars(), loaded, io));
  if (swapsBytes()) nrrdSwapEndian(loaded);
}

// Teem's own reader overruns its buffer on a long word, such as raw samples that are taken for text.
void Source::readText(char *to, int type, Fit fit) {
  PlainLocale plain;
  for (Size index = 0; index < scalars(); index++) {
    char word[400], *end;
    if (fscanf(samples, "%*[, \t\r\n\v\f]") == EOF || fscanf(samples, "%399[^, \t\r\n\v\f]", word) != 1) {
      failAsTruncated(index);
    }
    // Each is first made a value of the file's own type.
    double real = strtod(word, &end);
    if (end == word) fail("its value %lu is \"%.20s\", which is not a number", index + 1, word);
    alignas(8) char own[8];
    if (array->type == nrrdTypeLLong) storeAs(own, strtol(word, nullptr, 10));
    else if (array->type == nrrdTypeULLong) storeAs(own, strtoul(word, nullptr, 10));
    else nrrdDInsert[array->type](own, 0, real);
    convert(own, array->type, to + index * nrrdTypeSize[type], type, 1, fit);
  }
}

void Source::readRaw(char *to, int type, Fit fit) {
  Size total = scalars(), fromBytes = nrrdElementSize(array);
  bool swapBytes = swapsBytes(), direct = array->type == type && !swapBytes && fit != Fit::NonZero;
  List<char> piece(direct ? 0 : PieceScalars * fromBytes);
  NrrdView view;
  for (Size done = 0; done < total;) {
    Size wanted = direct ? total : lesser(PieceScalars, total - done);
    Size got = fread(direct ? to : piece.data(), fromBytes, wanted, samples);
    if (got < wanted) failAsTruncated(done + got);
    if (swapBytes) {
      TeemCall().check(nrrdWrap_va(view, piece.data(), array->type, 1, size_t(got)));
      nrrdSwapEndian(view);
    }
    if (!direct) convert(piece.data(), array->type, to + done * nrrdTypeSize[type], type, got, fit);
    done += got;
  }
}

}  // namespace dd
