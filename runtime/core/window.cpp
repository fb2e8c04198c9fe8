#include "core/window.h"

#include <string.h>

namespace dd {

// The byte offset of each tap along each axis.
template <int Taps> struct Offsets {
  Size along[3][Taps];
  bool isWhole;  // whether the taps along x are adjacent
};

template <int Taps>
static inline Offsets<Taps> mapTaps(const dd_samples &image, const dd_form &form, int sampleBytes, const dd_i32 *first) {
  Offsets<Taps> offsets;
  offsets.isWhole = dd_fits(first[0], Taps / 2, image.size[0]);
  for (int axis = 0; axis < 3; axis++) {
    const Size stride = axis < form.dimension ? image.stride[axis] * sampleBytes : 0;
    const bool fits = axis >= form.dimension || dd_fits(first[axis], Taps / 2, image.size[axis]);
#pragma GCC unroll 6
    for (int tap = 0; tap < Taps; tap++) {
      const dd_i32 index = first[axis] + tap;
      offsets.along[axis][tap] = (fits ? index : dd_map_tap(index, image.size[axis], form.border)) * stride;
    }
  }
  return offsets;
}

// Copies at least `Piece` bytes in pieces of that size. The last piece overlaps, so that it ends where the bytes do.
template <Size Piece> static inline void copyPieces(char *to, const char *from, Size bytes) {
  for (Size done = 0; done + Piece < bytes; done += Piece) memcpy(to + done, from + done, Piece);
  memcpy(to + bytes - Piece, from + bytes - Piece, Piece);
}

// Rows are so short that a call of memcpy would cost more than the copy.
static inline void copyBytes(char *to, const char *from, Size bytes) {
  if (bytes >= 16) copyPieces<16>(to, from, bytes);
  else if (bytes >= 8) copyPieces<8>(to, from, bytes);
  else if (bytes >= 4) copyPieces<4>(to, from, bytes);
  else if (bytes >= 2) copyPieces<2>(to, from, bytes);
  else *to = *from;
}

// `VoxelBytes` is 0 if it is not one of the common sizes.
template <int Taps, int VoxelBytes>
static void copyWindow(const dd_samples &image, const dd_form &form, int sampleBytes, const dd_i32 *first, char *to) {
  const Offsets<Taps> offsets = mapTaps<Taps>(image, form, sampleBytes, first);
  const Size voxelBytes = VoxelBytes ? VoxelBytes : Size(form.components) * sampleBytes;
  const int rows = form.dimension > 1 ? Taps : 1, planes = form.dimension > 2 ? Taps : 1;
  const char *samples = reinterpret_cast<const char *>(image.samples);
  for (int z = 0; z < planes; z++) {
    for (int y = 0; y < rows; y++, to += Taps * voxelBytes) {
      const char *row = samples + offsets.along[1][y] + offsets.along[2][z];
      if (offsets.isWhole) {
        copyBytes(to, row + offsets.along[0][0], Taps * voxelBytes);
        continue;
      }
#pragma GCC unroll 6
      for (int x = 0; x < Taps; x++) {
        if (VoxelBytes) memcpy(to + x * VoxelBytes, row + offsets.along[0][x], VoxelBytes);
        else copyBytes(to + x * voxelBytes, row + offsets.along[0][x], voxelBytes);
      }
    }
  }
}

// A cell with the same samples around it, and an int's range. Wrapped and mirrored images repeat after twice their size.
static inline dd_i32 withinReach(double cell, dd_i32 size, int border) {
  if (__builtin_expect(__builtin_fabs(cell) <= DD_FARTHEST_CELL, 1)) return dd_i32(cell);
  if (border != DD_CLAMP && __builtin_isfinite(cell)) return dd_i32(__builtin_remainder(cell, 2.0 * size));
  return dd_i32(cell > 0 ? DD_FARTHEST_CELL : -DD_FARTHEST_CELL);
}

template <class Real>
Window copyWindows(dd_context *cx, const dd_samples &image, const dd_form &form, const Real *cells, int count,
                   dd_u32 wanted, const char **corners) {
  typedef void Copier(const dd_samples &, const dd_form &, int, const dd_i32 *, char *);
  static Copier *const copiers[][2] = {{copyWindow<2, 0>, copyWindow<2, 4>},
                                       {copyWindow<4, 0>, copyWindow<4, 4>},
                                       {copyWindow<6, 0>, copyWindow<6, 4>}};
  const int sampleBytes = dd_sample_bytes(form.sample, sizeof(Real));
  const int voxelBytes = form.components * sampleBytes, taps = 2 * form.support;
  const dd_i64 row = dd_i64(taps) * voxelBytes, plane = form.dimension > 1 ? row * taps : row;
  const dd_i64 whole = form.dimension > 2 ? plane * taps : plane;
  const Size bytes = whole * count;
  if (cx->windows.size() < bytes) cx->windows.resize(bytes);
  // Neighbouring strands often share a window, all the more where clamping makes those beyond an edge alike.
  dd_i32 copied[3] = {};
  char *copy = nullptr;
  for (int index = 0; index < count; index++) {
    dd_i32 at[3] = {};
    for (int axis = 0; axis < form.dimension; axis++) {
      at[axis] = withinReach(cells[axis * count + index], image.size[axis], form.border) - (form.support - 1);
      if (form.border == DD_CLAMP) at[axis] = lesser(greater(at[axis], 1 - taps), image.size[axis] - 1);
    }
    if ((wanted >> index & 1) && (!copy || at[0] != copied[0] || at[1] != copied[1] || at[2] != copied[2])) {
      copy = copy ? copy + whole : cx->windows.data();
      copiers[form.support - 1][voxelBytes == 4](image, form, sampleBytes, at, copy);
      for (int axis = 0; axis < 3; axis++) copied[axis] = at[axis];
    }
    corners[index] = copy ? copy : cx->windows.data();
  }
  return {corners[0], row, plane};
}

template Window copyWindows(dd_context *, const dd_samples &, const dd_form &, const float *, int, dd_u32, const char **);
template Window copyWindows(dd_context *, const dd_samples &, const dd_form &, const double *, int, dd_u32, const char **);

}  // namespace dd
