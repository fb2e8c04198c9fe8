// Drives zlib.
#include "io/gzip.h"

#include <errno.h>

#include "core/error.h"
#include "io/libraries.h"

namespace dd {

DD_IMPORT(Zlib, inflateInit2_, int(ZlibState *, int, const char *, int));
DD_IMPORT(Zlib, inflate, int(ZlibState *, int));
DD_IMPORT(Zlib, inflateReset, int(ZlibState *));
DD_IMPORT(Zlib, inflateEnd, int(ZlibState *));
DD_IMPORT(Zlib, deflateInit2_, int(ZlibState *, int, int, int, int, int, const char *, int));
DD_IMPORT(Zlib, deflate, int(ZlibState *, int));
DD_IMPORT(Zlib, deflateEnd, int(ZlibState *));

enum { Ok = 0, StreamEnd = 1, NoFlush = 0, Finish = 4, Deflated = 8 };
enum { WindowBits = 15, GzipHeader = 16, AnyHeader = 32 };
// zlib compares only the first digit.
static const char *const Version = "1";
// It counts in 32 bits.
constexpr Size MostAtOnce = 1 << 30;

static void beginInflating(ZlibState &state) {
  if (inflateInit2_(&state, WindowBits + AnyHeader, Version, sizeof state) != Ok) fail("out of memory");
}

GzipStream::GzipStream(FILE *source) : source(source) {
  beginInflating(state);
  cookie_io_functions_t functions = {};
  functions.read = [](void *self, char *to, size_t count) -> ssize_t {
    return static_cast<GzipStream *>(self)->read(to, count);
  };
  if (!(decompressed = fopencookie(this, "r", functions))) {
    inflateEnd(&state);
    fail("out of memory");
  }
  setvbuf(decompressed, output, _IOFBF, sizeof output);
}

GzipStream::~GzipStream() {
  fclose(decompressed);
  inflateEnd(&state);
}

bool GzipStream::refill() {
  if (state.inputLeft > 0) return true;
  state.input = input;
  return (state.inputLeft = unsigned(fread(input, 1, sizeof input, source))) > 0;
}

// The C library calls this, so it does not throw.
long GzipStream::read(char *to, Size count) {
  state.output = to;
  state.outputLeft = unsigned(lesser(count, MostAtOnce));
  while (state.output == to && !isEnded && !problem) {
    bool hasInput = refill();
    int status = inflate(&state, NoFlush);
    // bgzip and `cat` put one gzip stream after another.
    if (status == StreamEnd)
      isEnded = !refill() || *static_cast<const char *>(state.input) != '\x1f' || inflateReset(&state) != Ok;
    else if (status != Ok)
      problem = hasInput ? "its compressed data are damaged" : "it is truncated: its compressed data end early";
  }
  if (!problem) return static_cast<char *>(state.output) - to;
  errno = EBADMSG;
  return -1;
}

GzipSink::GzipSink(Sink &next) : next(next) {
  // Higher levels take several times as long, and gain a few percent on scans.
  constexpr int Level = 1, MemoryLevel = 8;
  if (deflateInit2_(&state, Level, Deflated, WindowBits + GzipHeader, MemoryLevel, 0, Version, sizeof state) != Ok)
    fail("out of memory");
}

GzipSink::~GzipSink() { deflateEnd(&state); }

void GzipSink::compress(int flush) {
  char piece[1 << 15];
  do {
    state.output = piece;
    state.outputLeft = sizeof piece;
    deflate(&state, flush);
    next.write(piece, sizeof piece - state.outputLeft);
  } while (state.outputLeft == 0);
}

void GzipSink::write(const void *bytes, Size count) {
  for (Size done = 0; done < count; done += MostAtOnce) {
    state.input = static_cast<const char *>(bytes) + done;
    state.inputLeft = unsigned(lesser(count - done, MostAtOnce));
    compress(NoFlush);
  }
}

void GzipSink::finish() { compress(Finish); }

dd_i64 inflateChunk(const char *from, Size count, char *to, Size room) {
  ZlibState state = {};
  beginInflating(state);
  state.input = from;
  state.output = to;
  int status = Ok;
  while (status == Ok) {
    state.inputLeft = unsigned(lesser(count - state.inputTotal, MostAtOnce));
    state.outputLeft = unsigned(lesser(room - state.outputTotal, MostAtOnce));
    status = inflate(&state, NoFlush);
  }
  inflateEnd(&state);
  return status == StreamEnd ? dd_i64(state.outputTotal) : -1;
}

}  // namespace dd
