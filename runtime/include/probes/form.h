// What is known at compile time of the window of samples around a probe, and how taps outside an image are mapped.
//
// cpu.h, gpu.h and lanes.h each define the same interface on top of this:
//   dd_open       finds the window at a cell
//   DD_LOAD_ROW   loads a quad, four adjacent scalars, from one of its rows. With `pair` it loads two
//   dd_quad_mul   weighs a quad, and dd_quad_fma adds it to a sum as well
//   DD_PART       gives one scalar of a dd_line, which is a finished sum of quads
// No load leaves its row, so an image needs no readable bytes before or after its samples.
#ifndef DD_INCLUDE_PROBES_FORM_H
#define DD_INCLUDE_PROBES_FORM_H

#include "include/types.h"

// DD_INSIDE: the code has tested that every tap lies in the image. DD_CONSTANT is for smoothing: a probe clamps, and
// then replaces the taps that lie outside.
enum { DD_INSIDE, DD_CLAMP, DD_MIRROR, DD_WRAP, DD_CONSTANT };

// The window has twice `support` taps on each axis, and starts `support` - 1 before the position's cell.
typedef struct {
  int dimension, support, components, sample, border;
} dd_form;

// The greatest float that is an int with room for the taps around it.
#define DD_FARTHEST_CELL 2147483520.0f

#define DD_NARROW_SAMPLES(X) \
  X(i8, DD_SAMPLE_I8, dd_i8) X(u8, DD_SAMPLE_U8, dd_u8) X(i16, DD_SAMPLE_I16, dd_i16) X(u16, DD_SAMPLE_U16, dd_u16)
typedef signed char dd_i8;
typedef unsigned char dd_u8;
typedef short dd_i16;
typedef unsigned short dd_u16;

DD_FN int dd_sample_bytes(int sample, int real_bytes) {
  return sample == DD_SAMPLE_REAL ? real_bytes : sample == DD_SAMPLE_I8 || sample == DD_SAMPLE_U8 ? 1 : 2;
}

// Whether all the taps from `first` on lie on an axis of this size.
DD_FN bool dd_fits(dd_i32 first, int support, dd_i32 size) { return (first >= 0) & (first <= size - 2 * support); }

DD_FN dd_i32 dd_map_tap(dd_i32 tap, dd_i32 size, int border) {
  if (border == DD_CLAMP) return tap < 0 ? 0 : tap < size ? tap : size - 1;
  if (border == DD_WRAP) return tap % size < 0 ? tap % size + size : tap % size;
  const dd_u32 period = 2 * (dd_u32)size, folded = (dd_u32)(tap < 0 ? -1 - tap : tap) % period;
  return (dd_i32)(folded < (dd_u32)size ? folded : period - 1 - folded);
}

#endif
