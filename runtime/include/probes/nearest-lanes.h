// The vector forms of nearest.h. Every position leads to a real sample, so idle lanes need no care.
#ifndef DD_INCLUDE_PROBES_NEAREST_LANES_H
#define DD_INCLUDE_PROBES_NEAREST_LANES_H

namespace dd_lanes {

struct dd_voxel {
  DD_VECTOR_OF(dd_i64) offset;
  dd_truth is_outside, is_nan;
};

DD_FN void dd_step_along(dd_voxel &voxel, const dd_samples *image, int axis, int border, dd_real at) {
  const dd_real cell = dd_floor(at + 0.5f);
  const dd_i32 size = image->size[axis];
  dd_i32s index = DD_CONVERT(dd_i32s, dd_min(dd_each_real(DD_FARTHEST_CELL), dd_max(dd_each_real(-DD_FARTHEST_CELL), cell)));
  if (border == DD_MIRROR || border == DD_WRAP) {
    for (int lane = 0; lane < DD_LANES; lane++) index[lane] = dd_map_tap(index[lane], size, border);
  } else {
    index = index < 0 ? dd_i32s{} : index < size ? index : dd_i32s{} + (size - 1);
  }
  voxel.offset += DD_CONVERT(DD_VECTOR_OF(dd_i64), index) * image->stride[axis];
  voxel.is_outside |= dd_is_outside(cell, size);
  voxel.is_nan |= at != at;
}

DD_FN dd_voxel dd_find_voxel(const dd_samples *image, int dimension, int border, dd_real x, dd_real y, dd_real z) {
  dd_voxel voxel = {};
  dd_step_along(voxel, image, 0, border, x);
  if (dimension > 1) dd_step_along(voxel, image, 1, border, y);
  if (dimension > 2) dd_step_along(voxel, image, 2, border, z);
  return voxel;
}

DD_FN dd_real dd_read_voxel(dd_context *cx, const dd_samples *image, int sample, const dd_voxel *voxel, int component) {
  const char *samples = dd_resolve(cx, image->samples);
  dd_real values = {};
  for (int lane = 0; lane < DD_LANES; lane++) values[lane] = dd_sample(samples, sample, voxel->offset[lane] + component);
  return DD_SELECT(voxel->is_nan, dd_each_real(DD_NAN), values);
}

}  // namespace dd_lanes

#endif
