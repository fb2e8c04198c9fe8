#include "host/window.h"

#include <string.h>

namespace dd {

constexpr int MostTaps = 6;

// Copying in pieces of a fixed size may overrun a row, which the slack of the image and of the copies allows.
static inline void copyBytes(char *to, const char *from, Size bytes) {
  constexpr Size Piece = 16;
  for (Size done = 0; done < bytes; done += Piece) memcpy(to + done, from + done, Piece);
}

__attribute__((hot)) static void copyWindow(const dd_samples &image, dd_form form, int sampleBytes, const dd_i32 *first,
                                            int firstStride, char *to) {
  Size offsets[3][MostTaps] = {};
  int taps[3] = {1, 1, 1};
  for (int axis = 0; axis < form.dimension; axis++) {
    taps[axis] = 2 * form.support;
    for (int tap = 0; tap < taps[axis]; tap++) {
      dd_i32 index = dd_map_tap(first[axis * firstStride] + tap, image.size[axis], form.border);
      offsets[axis][tap] = Size(index) * image.stride[axis] * sampleBytes;
    }
  }
  const bool isWhole = dd_fits(first[0], form.support, image.size[0]);
  const int pieces = isWhole ? 1 : taps[0];
  const Size pieceBytes = Size(isWhole ? taps[0] : 1) * form.components * sampleBytes;
  for (int z = 0; z < taps[2]; z++) {
    for (int y = 0; y < taps[1]; y++) {
      const char *row = reinterpret_cast<const char *>(image.samples) + offsets[1][y] + offsets[2][z];
      for (int x = 0; x < pieces; x++, to += pieceBytes) copyBytes(to, row + offsets[0][x], pieceBytes);
    }
  }
}

Window copyWindows(dd_context *cx, const dd_samples &image, dd_form form, int sampleBytes, const dd_i32 *first,
                   int count, dd_u32 wanted, const char **corners) {
  const dd_i64 taps = 2 * form.support, row = taps * form.components * sampleBytes;
  const dd_i64 plane = form.dimension > 1 ? row * taps : row, whole = form.dimension > 2 ? plane * taps : plane;
  const Size bytes = whole * count + DD_IMAGE_SLACK;
  if (cx->windows.size() < bytes) cx->windows.resize(bytes);
  for (int index = 0; index < count; index++) {
    char *copy = cx->windows.data() + whole * index;
    corners[index] = copy;
    if (wanted >> index & 1) copyWindow(image, form, sampleBytes, first + index, count, copy);
  }
  return {corners[0], row, plane};
}

Window copyWindowsAt(dd_context *cx, const dd_samples &image, dd_form form, const float *cells, int count,
                     dd_u32 wanted, const char **corners) {
  constexpr int MostLanes = 16;
  dd_i32 first[3 * MostLanes];
  for (int index = 0; index < form.dimension * count; index++) {
    first[index] = dd_i32(lesser<float>(DD_FARTHEST_CELL, greater<float>(-DD_FARTHEST_CELL, cells[index]))) - (form.support - 1);
  }
  return copyWindows(cx, image, form, dd_sample_bytes(form.sample, sizeof(float)), first, count, wanted, corners);
}

}  // namespace dd
