// Looks up positions in a map of empty space. Valid as C++, CUDA and OpenCL C.
// It has no include guard: code in lanes includes it again, and the same text then works on vectors.

// A position's place in the map.
typedef struct {
  dd_real block[3];
  dd_real within[3];  // its block, from 0 to 1 on each axis
  dd_real distance;   // in blocks, to the nearest one that is not empty, on the axis where that is farthest
} dd_spot;

// The map says nothing of a position that is not finite.
#define DD_IS_MAPPED(x, y, z) (dd_abs(x) + dd_abs(y) + dd_abs(z) < 0x1p30f)

// Finds all but the distance. `shift` is the first cell of block 0. The map must exist.
DD_FN dd_spot dd_locate(DD_GLOBALS_SPACE const dd_clearance *map, int dimension, float shift, dd_real x, dd_real y,
                        dd_real z) {
  const dd_real zero = {0}, at[3] = {x, y, z};
  dd_spot spot = {{zero, zero, zero}, {zero, zero, zero}, zero};
  DD_EACH_AXIS(axis, dimension) {
    // This is exact wherever it matters, since sizes are far below 2^24. The first operands win over NaN.
    const dd_real blocks = dd_fma(at[axis], zero + 0.25f, zero - 0.25f * shift);
    const dd_real held = dd_min(map->last_middle[axis] - zero, dd_max(zero + 0.5f, blocks));
    spot.block[axis] = dd_floor(held);
    spot.within[axis] = held - spot.block[axis];
  }
  return spot;
}

DD_FN dd_spot dd_find_spot(dd_context *cx, DD_GLOBALS_SPACE const dd_clearance *map, int dimension, float shift,
                           dd_real x, dd_real y, dd_real z) {
  dd_spot spot = dd_locate(map, dimension, shift, x, y, z);
  const dd_real distance = dd_read_map(cx, map, spot.block[0], spot.block[1], spot.block[2]);
  spot.distance = DD_SELECT(DD_IS_MAPPED(x, y, z), distance, spot.distance);
  return spot;
}

// For how many steps, from the present one on, a spot that is in empty space stays there. In each step its index
// coordinates change by x, y and z. Rounding may take them `slack` further, over the whole leap.
DD_FN dd_real dd_steps_in_empty_space(dd_spot spot, int dimension, dd_real x, dd_real y, dd_real z, dd_real slack) {
  const dd_real zero = {0}, rate[3] = {x, y, z};
  // In blocks, beyond the walls of its own. The constant covers the roundings here.
  const dd_real room = spot.distance - dd_fma(slack, zero + 0.25f, zero + (1 + 0x1p-12f));
  dd_real further = zero + 255.0f, to_wall = zero + 1.0f;  // LONGEST_LEAP in src/targets/skipping/motion.ts, less one
  DD_EACH_AXIS(axis, dimension) {
    const dd_real before = spot.within[axis], after = 1.0f - before;
    to_wall = dd_min(to_wall, dd_min(before, after));
    further = dd_min(further, (room + DD_SELECT(rate[axis] < zero, before, after)) * (4.0f / dd_abs(rate[axis])));
  }
  return DD_SELECT(zero < room + to_wall, dd_floor(further), zero) + 1.0f;
}
