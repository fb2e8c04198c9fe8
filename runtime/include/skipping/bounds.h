// Looks up the bounds of a field around a position, for a strand with a threshold of its own. Valid as C++, CUDA and
// OpenCL C. Like spots.h, it is included once for each kind of `dd_real`.

// `end` is 0 for the lower bound and 1 for the upper. Where nothing is known, that is not finite.
DD_FN dd_real dd_find_bound(dd_context *cx, DD_GLOBALS_SPACE const dd_clearance *map, int end, int dimension, float shift,
                            dd_real x, dd_real y, dd_real z) {
  const dd_real zero = {0};
  const dd_spot spot = dd_locate(map, dimension, shift, x, y, z);
  const dd_real bound = dd_read_bound(cx, map, end, spot.block[0], spot.block[1], spot.block[2]);
  return DD_SELECT(DD_IS_MAPPED(x, y, z), bound, zero + DD_NAN);
}
