// Probes on a GPU. A quad is four loads that the compiler drops where they are not used.
#ifndef DD_KERNEL_GPU_PROBES_H
#define DD_KERNEL_GPU_PROBES_H

#include "kernel/form.h"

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

typedef struct {
  DD_MEMORY const char *samples;
  dd_i64 corner, row, plane;  // in scalars
  dd_i32 first[3], size[3];
  bool direct;  // whether all taps lie in the image; if not, `corner` means nothing
} dd_window;

DD_FN dd_window dd_open(dd_context *cx, DD_GLOBALS_SPACE const dd_samples *image, dd_form form, dd_real x, dd_real y,
                        dd_real z) {
  const dd_real cells[3] = {x, y, z};
  dd_window w;
  w.samples = dd_resolve(cx, image->samples);
  w.row = image->stride[1];
  w.plane = image->stride[2];
  w.direct = true;
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    const dd_i32 cell = form.border == DD_INSIDE ? (dd_i32)cells[axis] : dd_cell_index(cells[axis]);
    w.size[axis] = image->size[axis];
    w.first[axis] = axis < form.dimension ? cell - (form.support - 1) : 0;
    if (axis < form.dimension) w.direct &= dd_fits(w.first[axis], form.support, w.size[axis]);
  }
  w.corner = (dd_i64)w.first[0] * form.components + w.first[1] * w.row + w.first[2] * w.plane;
  return w;
}

#define DD_ROW(sample, w, form, y, z, first) dd_load_##sample(w, form, w.corner + y * w.row + z * w.plane + first)

// Samples of two or four components are aligned, and take wider loads.
DD_FN dd_quad dd_load_real(dd_window w, dd_form form, dd_i64 offset) {
  DD_MEMORY const dd_real *at = (DD_MEMORY const dd_real *)w.samples + offset;
  if (form.components % 4 == 0) return *(DD_MEMORY const dd_quad *)at;
  if (form.components % 2 != 0) return dd_quad_of(at[0], at[1], at[2], at[3]);
  const dd_pair low = ((DD_MEMORY const dd_pair *)at)[0], high = ((DD_MEMORY const dd_pair *)at)[1];
  return dd_quad_of(low.x, low.y, high.x, high.y);
}

#define DD_DEFINE_LOAD(name, sample, type)                                   \
  DD_FN dd_quad dd_load_##name(dd_window w, dd_form form, dd_i64 offset) {   \
    DD_MEMORY const type *at = (DD_MEMORY const type *)w.samples + offset;   \
    return dd_quad_of(at[0], at[1], at[2], at[3]);                           \
  }
DD_NARROW_SAMPLES(DD_DEFINE_LOAD)

DD_FN dd_real dd_sample(dd_window w, dd_form form, dd_i64 offset) {
#define DD_READ_NARROW(name, kind, type) \
  if (form.sample == kind) return ((DD_MEMORY const type *)w.samples)[offset];
  DD_NARROW_SAMPLES(DD_READ_NARROW)
  return ((DD_MEMORY const dd_real *)w.samples)[offset];
}

// One quad of a line, for a window that leaves the image. It is rare, so it is a loop that adds little code.
DD_FN dd_quad dd_mapped_line(dd_window w, dd_form form, const dd_real *along_y, const dd_real *along_z, int first) {
  dd_i64 at[4];
#pragma unroll
  for (int part = 0; part < 4; part++) {
    const dd_i32 tap = dd_map_tap(w.first[0] + (first + part) / form.components, w.size[0], form.border);
    at[part] = (dd_i64)tap * form.components + (first + part) % form.components;
  }
  dd_quad line = dd_quad_of(0, 0, 0, 0);
#pragma unroll 1
  for (int y = 0; y < (form.dimension > 1 ? 2 * form.support : 1); y++) {
    dd_quad column = dd_quad_of(0, 0, 0, 0);
#pragma unroll 1
    for (int z = 0; z < (form.dimension > 2 ? 2 * form.support : 1); z++) {
      const dd_i64 row = (form.dimension > 1 ? dd_map_tap(w.first[1] + y, w.size[1], form.border) * w.row : 0) +
                         (form.dimension > 2 ? dd_map_tap(w.first[2] + z, w.size[2], form.border) * w.plane : 0);
      const dd_quad quad = dd_quad_of(dd_sample(w, form, row + at[0]), dd_sample(w, form, row + at[1]),
                                      dd_sample(w, form, row + at[2]), dd_sample(w, form, row + at[3]));
      column = dd_quad_fma(along_z[z], quad, column);
    }
    line = dd_quad_fma(along_y[y], column, line);
  }
  return line;
}

#endif
