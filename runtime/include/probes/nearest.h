// Probes with the kernel `nearest`, on a CPU or a GPU. They read one sample, and weigh nothing.
#ifndef DD_INCLUDE_PROBES_NEAREST_H
#define DD_INCLUDE_PROBES_NEAREST_H

typedef struct {
  dd_i64 offset;  // in scalars; always that of a real sample
  bool is_outside, is_nan;
#ifdef DD_IS_BRICKED
  dd_i32 dimension, taps[3];
#endif
} dd_voxel;

DD_FN dd_voxel dd_step_along(dd_voxel voxel, DD_GLOBALS_SPACE const dd_samples *image, int axis, int border, dd_real at) {
  const dd_real cell = dd_floor(at + 0.5f);
  const dd_i32 size = image->size[axis];
  const dd_i32 tap = dd_map_tap(dd_cell_index(cell), size, border == DD_CONSTANT ? DD_CLAMP : border);
  voxel.offset += image->stride[axis] * tap;
#ifdef DD_IS_BRICKED
  voxel.dimension = axis + 1;
  voxel.taps[axis] = tap;
#endif
  voxel.is_outside |= dd_is_outside(cell, size);
  voxel.is_nan |= at != at;
  return voxel;
}

// The position is in index space. Halfway between two samples, the later one is taken.
DD_FN dd_voxel dd_find_voxel(DD_GLOBALS_SPACE const dd_samples *image, int dimension, int border, dd_real x, dd_real y,
                             dd_real z) {
  dd_voxel voxel = {0, false, false};
  voxel = dd_step_along(voxel, image, 0, border, x);
  if (dimension > 1) voxel = dd_step_along(voxel, image, 1, border, y);
  return dimension > 2 ? dd_step_along(voxel, image, 2, border, z) : voxel;
}

DD_FN dd_real dd_read_voxel(dd_context *cx, DD_GLOBALS_SPACE const dd_samples *image, int sample, const dd_voxel *voxel,
                            int component) {
  if (voxel->is_nan) return DD_NAN;
  DD_MEMORY const char *samples = dd_resolve(cx, image->samples);
  dd_i64 offset = voxel->offset;
#ifdef DD_IS_BRICKED
  if (DD_IS_BRICKED(image)) offset = dd_ask_for_voxel(cx, image, samples, voxel->dimension, voxel->taps[0], voxel->taps[1], voxel->taps[2]);
#endif
  return dd_sample(samples, sample, offset + component);
}

#endif
