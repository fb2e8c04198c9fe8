// Reads arrays through Teem and converts their samples.
#include "host/source.h"

#include <sys/stat.h>

#include "host/file.h"
#include "host/values.h"

namespace dd {

constexpr Size PieceScalars = 16384;

template <class From, class To> static void convertAll(const void *from, char *to, Size count) {
  for (Size index = 0; index < count; index++) {
    reinterpret_cast<To *>(to)[index] = To(static_cast<const From *>(from)[index]);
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
      fail("its value %s does not fit the type \"%s\" in which the program holds it", number.addReal(value).string(),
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

static void skipByteOrderMark(FILE *file) {
  int first = getc(file);
  if (first == EOF) fail("%s", ferror(file) ? strerror(errno) : "it is empty");
  if (first != 0xef) ungetc(first, file);
  else if (getc(file) != 0xbb || getc(file) != 0xbf) fail("it is not in a known format");
}

static bool isRegularFile(const char *path) {
  struct stat facts;
  return strcmp(path, "-") != 0 && stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

Source::OpenFile::~OpenFile() {
  if (stream && stream != stdin) fclose(stream);
}

Source::Source(const char *path) {
  // Only a regular file can be opened again, should its samples prove not to be raw.
  if (isRegularFile(path)) open(path, true);
  if (!rawSamples.stream && !loaded->data) open(path, false);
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

void Source::open(const char *path, bool headerOnly) {
  OpenFile file, detached;
  file.stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
  if (!file.stream) fail("%s", strerror(errno));
  skipByteOrderMark(file.stream);

  IoState io;
  Text folder;
  io->path = strdup(folder.add(path, baseName(path) - path).add(".").string());
  io->skipData = io->keepNrrdDataFileOpen = headerOnly;
  TeemCall().check(nrrdRead(loaded, file.stream, io));
  if (!headerOnly || !io->dataFile) return;
  if (io->dataFile != file.stream) detached.stream = io->dataFile;
  if (io->format != nrrdFormatNRRD || io->encoding != nrrdEncodingRaw) return;
  exchange(rawSamples.stream, detached.stream ? detached.stream : file.stream);
  swapBytes = io->endian != airEndianUnknown && io->endian != airMyEndian();
}

void Source::read(char *to, int type, Fit fit) {
  if (rawSamples.stream) readRaw(to, type, fit);
  else convert(array->data, array->type, to, type, scalars(), fit);
}

void Source::readRaw(char *to, int type, Fit fit) {
  Size total = scalars(), fromBytes = nrrdElementSize(array);
  bool direct = array->type == type && !swapBytes && fit != Fit::NonZero;
  Array<char> piece(direct ? 0 : PieceScalars * fromBytes);
  NrrdView view;
  for (Size done = 0; done < total;) {
    Size wanted = direct ? total : lesser(PieceScalars, total - done);
    Size got = fread(direct ? to : piece.data(), fromBytes, wanted, rawSamples.stream);
    if (ferror(rawSamples.stream)) fail("%s", strerror(errno));
    if (got < wanted) fail("it is truncated: it has %lu of the %lu values that its header promises", done + got, total);
    if (swapBytes) {
      TeemCall().check(nrrdWrap_va(view, piece.data(), array->type, 1, size_t(got)));
      nrrdSwapEndian(view);
    }
    if (!direct) convert(piece.data(), array->type, to + done * nrrdTypeSize[type], type, got, fit);
    done += got;
  }
}

}  // namespace dd
