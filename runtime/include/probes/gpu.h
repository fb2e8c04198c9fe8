// Probes on a GPU. A quad is four loads that the compiler drops where they are not used.
#ifndef DD_INCLUDE_PROBES_GPU_H
#define DD_INCLUDE_PROBES_GPU_H

#include "include/probes/form.h"

#ifdef __OPENCL_VERSION__
#if DD_DOUBLE
typedef double4 dd_quad;
typedef double2 dd_pair;
#else
typedef float4 dd_quad;
typedef float2 dd_pair;
#endif
#else
typedef struct __attribute__((aligned(16))) {
  dd_real x, y, z, w;
} dd_quad;
typedef struct __attribute__((aligned(2 * sizeof(dd_real)))) {
  dd_real x, y;
} dd_pair;
#endif
typedef dd_quad dd_line;

#define DD_PART(line, index) ((index) == 0 ? (line).x : (index) == 1 ? (line).y : (index) == 2 ? (line).z : (line).w)

DD_FN dd_quad dd_quad_of(dd_real x, dd_real y, dd_real z, dd_real w) {
  const dd_quad quad = {x, y, z, w};
  return quad;
}

DD_FN dd_quad dd_quad_mul(dd_real weight, dd_quad q) {
  return dd_quad_of(weight * q.x, weight * q.y, weight * q.z, weight * q.w);
}

DD_FN dd_quad dd_quad_fma(dd_real weight, dd_quad q, dd_quad sum) {
  return dd_quad_of(dd_fma(weight, q.x, sum.x), dd_fma(weight, q.y, sum.y), dd_fma(weight, q.z, sum.z),
                    dd_fma(weight, q.w, sum.w));
}

// A GPU takes only images whose planes have fewer than 2^31 scalars, which keeps most of the arithmetic in 32 bits.
typedef struct {
  DD_MEMORY const char *samples, *corner;
  dd_i64 row, plane;  // in scalars
  dd_real cells[3];
  dd_i32 size[3];
  bool direct;  // whether all taps lie in the image; if not, `corner` means nothing
  bool bricked;
  bool kept;    // whether the samples of a direct window are in the context
} dd_window;

// Real samples of two or four components are aligned, and take wider loads.
DD_FN dd_quad dd_load_quad(dd_window w, dd_form form, int y, int z, int first) {
  const int bytes = dd_sample_bytes(form.sample, sizeof(dd_real));
  DD_MEMORY const char *at = w.corner + (w.plane * z + w.row * y) * bytes + first * bytes;
  if (form.sample == DD_SAMPLE_REAL && form.components % 4 == 0) return *(DD_MEMORY const dd_quad *)at;
  if (form.sample == DD_SAMPLE_REAL && form.components % 2 == 0) {
    const dd_pair low = ((DD_MEMORY const dd_pair *)at)[0], high = ((DD_MEMORY const dd_pair *)at)[1];
    return dd_quad_of(low.x, low.y, high.x, high.y);
  }
  return dd_quad_of(dd_sample(at, form.sample, 0), dd_sample(at, form.sample, 1), dd_sample(at, form.sample, 2),
                    dd_sample(at, form.sample, 3));
}

DD_FN dd_quad dd_read_pair(const dd_context *cx, dd_window w, dd_form form, int y, int z, int first) {
  DD_MEMORY const char *row = w.corner + (w.plane * z + w.row * y) * dd_sample_bytes(form.sample, sizeof(dd_real));
  return dd_quad_of(dd_sample(row, form.sample, first), dd_sample(row, form.sample, first + 1), 0, 0);
}

#ifdef DD_KEPT_IMAGE
// A strand that moves less than a voxel a step reads the same samples again, so the thread keeps them in registers.
DD_FN void dd_keep(dd_context *cx, dd_window w, dd_form form) {
  // As bits, so that the compiler can tell that a second probe at the same place needs no test.
  bool same = true;
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    same &= cx->kept_cells[axis] == dd_float_bits(w.cells[axis]);
    cx->kept_cells[axis] = dd_float_bits(w.cells[axis]);
  }
  if (same) return;
#pragma unroll
  for (int row = 0; row < 16; row++) {
    const dd_quad quad = dd_load_quad(w, form, row % 4, row / 4, 0);
#pragma unroll
    for (int x = 0; x < 4; x++) cx->kept[row / 4][row % 4][x] = DD_PART(quad, x);
  }
}

DD_FN dd_quad dd_read_quad(const dd_context *cx, dd_window w, dd_form form, int y, int z, int first) {
  if (!w.kept) return dd_load_quad(w, form, y, z, first);
  return dd_quad_of(cx->kept[z][y][0], cx->kept[z][y][1], cx->kept[z][y][2], cx->kept[z][y][3]);
}

#define DD_IS_KEPT(number, form) ((number) == DD_KEPT_IMAGE && (form).support == 2)
#else
#define dd_keep(cx, w, form) (void)0
#define dd_read_quad(cx, w, form, y, z, first) dd_load_quad(w, form, y, z, first)
#define DD_IS_KEPT(number, form) false
#endif

#define DD_LOAD_ROW(cx, w, form, width, sample, y, z, first) dd_read_##width(cx, w, form, y, z, first)

DD_FN dd_i32 dd_tap_of(dd_window w, dd_form form, int axis, int index) {
  return dd_map_tap(dd_cell_index(w.cells[axis]) + 1 - form.support + index, w.size[axis], form.border);
}

DD_FN void dd_ask_for_mapped(dd_context *cx, DD_GLOBALS_SPACE const dd_samples *image, dd_window w, dd_form form) {
  const int taps = 2 * form.support;
#pragma unroll 1
  for (int tap = 0; tap < taps * (form.dimension > 1 ? taps : 1) * (form.dimension > 2 ? taps : 1); tap++) {
    dd_ask_for_voxel(cx, image, w.samples, form.dimension, dd_tap_of(w, form, 0, tap % taps),
                     dd_tap_of(w, form, 1, tap / taps % taps), dd_tap_of(w, form, 2, tap / taps / taps));
  }
}

// `number` is the image's address. As a constant, it spares the choice among the kernel's parameters.
DD_FN dd_window dd_open(dd_context *cx, DD_GLOBALS_SPACE const dd_samples *image, dd_form form, dd_real x, dd_real y,
                        dd_real z, int number) {
  const bool kept = DD_IS_KEPT(number, form);
  const int bytes = dd_sample_bytes(form.sample, sizeof(dd_real));
  DD_MEMORY const char *samples = dd_resolve(cx, number);
  dd_window w = {samples, samples, image->stride[1], image->stride[2], {x, y, z}, {1, 1, 1}, true, DD_IS_BRICKED(image), kept};
  dd_i32 first[3] = {0, 0, 0};
#pragma unroll
  for (int axis = 0; axis < form.dimension; axis++) {
    const dd_i32 size = w.size[axis] = image->size[axis], places = size - 2 * form.support + 1;
    const dd_i32 cell = form.border == DD_INSIDE ? (dd_i32)w.cells[axis] : dd_floor_to_int(w.cells[axis]);
    first[axis] = (dd_i32)((dd_u32)cell - (form.support - 1));
    if (form.border == DD_WRAP && (dd_u32)first[axis] >= (dd_u32)size) {
      first[axis] = dd_map_tap(dd_cell_index(w.cells[axis]) - (form.support - 1), size, DD_WRAP);
    }
    if (form.border != DD_INSIDE) w.direct &= (dd_u32)first[axis] < (dd_u32)(places < 0 ? 0 : places);
  }
  const dd_u32 in_plane = (dd_u32)first[0] * form.components + (dd_u32)first[1] * (dd_u32)w.row;
  if (!w.bricked) w.corner += ((dd_u64)(dd_u32)first[2] * (dd_u32)w.plane + in_plane) * bytes;
  else if (w.direct) w.corner += dd_ask_for_voxel(cx, image, samples, form.dimension, first[0], first[1], first[2]) * bytes;
  else dd_ask_for_mapped(cx, image, w, form);
  if (kept && w.direct) dd_keep(cx, w, form);
  return w;
}

// One quad of a line, for a window that leaves the image. That is rare, so all such probes call this one loop.
DD_OUTLINED dd_quad dd_sum_mapped(DD_MEMORY const char *samples, dd_i32 row, dd_i32 plane, dd_real x, dd_real y,
                                  dd_real z, dd_i32 width, dd_i32 height, dd_i32 depth, dd_u32 shape, int components,
                                  const dd_real *along_y, const dd_real *along_z, int first) {
  const int dimension = shape & 15, support = shape >> 4 & 15, sample = shape >> 8 & 15, border = shape >> 12 & 15;
  dd_real line[4];
#pragma unroll 1
  for (int part = 0; part < 4; part++) {
    const dd_i32 tap = dd_map_tap(dd_cell_index(x) + 1 - support + (first + part) / components, width, border);
    line[part] = 0;
#pragma unroll 1
    for (int j = 0; j < (dimension > 1 ? 2 * support : 1); j++) {
      const dd_i32 row_tap = dd_map_tap(dd_cell_index(y) + 1 - support + j, height, border);
      const dd_i32 in_plane = tap * components + (first + part) % components + row_tap * row;
      dd_real column = 0;
#pragma unroll 1
      for (int k = 0; k < (dimension > 2 ? 2 * support : 1); k++) {
        const dd_i32 plane_tap = dd_map_tap(dd_cell_index(z) + 1 - support + k, depth, border);
        dd_i64 offset = in_plane + (dd_i64)plane_tap * plane;
        if (DD_BRICKS && shape >> 16) {
          const dd_u32 entry = ((DD_MEMORY const dd_u32 *)samples)[dd_brick_of(dimension, width, height, tap, row_tap, plane_tap)];
          offset = dd_place_in_brick(entry, dimension, components, row, plane, tap, row_tap, plane_tap) + (first + part) % components;
        }
        column = dd_fma(along_z[k], dd_sample(samples, sample, offset), column);
      }
      line[part] = dd_fma(along_y[j], column, line[part]);
    }
  }
  return dd_quad_of(line[0], line[1], line[2], line[3]);
}

DD_FN dd_quad dd_mapped_line(dd_window w, dd_form form, const dd_real *along_y, const dd_real *along_z, int first) {
  const dd_u32 shape = form.dimension | form.support << 4 | form.sample << 8 | form.border << 12 | w.bricked << 16;
  return dd_sum_mapped(w.samples, (dd_i32)w.row, (dd_i32)w.plane, w.cells[0], w.cells[1], w.cells[2], w.size[0],
                       w.size[1], w.size[2], shape, form.components, along_y, along_z, first);
}

#endif
