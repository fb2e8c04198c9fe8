// Probes in lanes. Gathering one sample for each lane would be slow, so the sums over z and y keep the rows as they
// lie in memory: in round k of four, each group of four lanes holds a quad of its k-th strand. A transposition then
// turns the finished lines back into one vector for each tap.
#ifndef DD_KERNEL_LANE_PROBES_H
#define DD_KERNEL_LANE_PROBES_H

namespace dd_lanes {

typedef dd_real dd_quad;
typedef dd_real dd_line[4];

struct dd_window {
  const char *corner[DD_LANES];
  dd_i64 row, plane;
};

// The same shuffle in each group of four lanes. DD_OTHER marks a lane of the second vector.
#define DD_OTHER DD_LANES +
#define DD_GROUP(first, a, b, c, d) a + first, b + first, c + first, d + first
#if DD_LANES == 16
#define DD_GROUPS(...) DD_GROUP(0, __VA_ARGS__), DD_GROUP(4, __VA_ARGS__), DD_GROUP(8, __VA_ARGS__), DD_GROUP(12, __VA_ARGS__)
#elif DD_LANES == 8
#define DD_GROUPS(...) DD_GROUP(0, __VA_ARGS__), DD_GROUP(4, __VA_ARGS__)
#else
#define DD_GROUPS(...) DD_GROUP(0, __VA_ARGS__)
#endif
#ifdef __clang__
#define DD_SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, DD_GROUPS(__VA_ARGS__))
#else
#define DD_SHUFFLE(x, y, ...) __builtin_shuffle(x, y, dd_int{DD_GROUPS(__VA_ARGS__)})
#endif

// Small windows are unrolled, so that their lines stay in registers.
#define DD_PRAGMA(text) _Pragma(#text)
#define DD_EACH_QUAD(unrolling) DD_PRAGMA(GCC unroll unrolling) for (int k = 0; k < 4; k++)

DD_FN dd_quad dd_spread(dd_real weights, int k) {
#if DD_LANES == 16 && defined(__clang__)
  return __builtin_ia32_vpermilvarps512(weights, dd_each(k));
#elif DD_LANES == 16
  return __builtin_ia32_vpermilvarps512_mask(weights, dd_each(k), weights, -1);
#elif DD_LANES == 8
  return __builtin_ia32_vpermilvarps256(weights, dd_each(k));
#else
  return dd_each(weights[k]);
#endif
}

DD_FN void dd_transpose(dd_line &line) {
  const dd_real low01 = DD_SHUFFLE(line[0], line[1], 0, DD_OTHER 0, 1, DD_OTHER 1);
  const dd_real low23 = DD_SHUFFLE(line[2], line[3], 0, DD_OTHER 0, 1, DD_OTHER 1);
  const dd_real high01 = DD_SHUFFLE(line[0], line[1], 2, DD_OTHER 2, 3, DD_OTHER 3);
  const dd_real high23 = DD_SHUFFLE(line[2], line[3], 2, DD_OTHER 2, 3, DD_OTHER 3);
  line[0] = DD_SHUFFLE(low01, low23, 0, 1, DD_OTHER 0, DD_OTHER 1);
  line[1] = DD_SHUFFLE(low01, low23, 2, 3, DD_OTHER 2, DD_OTHER 3);
  line[2] = DD_SHUFFLE(high01, high23, 0, 1, DD_OTHER 0, DD_OTHER 1);
  line[3] = DD_SHUFFLE(high01, high23, 2, 3, DD_OTHER 2, DD_OTHER 3);
}

#if DD_LANES > 4
typedef float dd_octet __attribute__((vector_size(32)));

DD_FN dd_octet dd_join(::dd_quad low, ::dd_quad high) {
#ifdef __clang__
  return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
#else
  return __builtin_ia32_vinsertf128_ps256(__builtin_ia32_ps256_ps(low), high, 1);
#endif
}
#endif

#if DD_LANES == 16
DD_FN dd_quad dd_join(::dd_quad a, ::dd_quad b, ::dd_quad c, ::dd_quad d) {
#ifdef __clang__
  return __builtin_shufflevector(dd_join(a, b), dd_join(c, d), DD_GROUPS(0, 1, 2, 3));
#else
  dd_quad all = __builtin_ia32_ps512_ps(a);
  all = __builtin_ia32_insertf32x4_mask(all, b, 1, all, -1);
  all = __builtin_ia32_insertf32x4_mask(all, c, 2, all, -1);
  return __builtin_ia32_insertf32x4_mask(all, d, 3, all, -1);
#endif
}
#define DD_JOIN(load, ...) dd_join(load(0, __VA_ARGS__), load(4, __VA_ARGS__), load(8, __VA_ARGS__), load(12, __VA_ARGS__))
#elif DD_LANES == 8
#define DD_JOIN(load, ...) dd_join(load(0, __VA_ARGS__), load(4, __VA_ARGS__))
#else
#define DD_JOIN(load, ...) load(0, __VA_ARGS__)
#endif

#undef DD_ROW
#define DD_LANE_ROW(group, sample, w, y, z, first) dd_load_##sample(w.corner[group + k] + y * w.row + z * w.plane, first)
#define DD_ROW(sample, w, form, y, z, first) DD_JOIN(DD_LANE_ROW, sample, w, y, z, first)

DD_FN dd_quad dd_quad_mul(dd_quad weight, dd_quad quad) { return weight * quad; }
DD_FN dd_quad dd_quad_fma(dd_quad weight, dd_quad quad, dd_quad sum) { return dd_fma(weight, quad, sum); }

// x86 turns what is no int into the least one, which lies outside every image.
DD_FN dd_int dd_whole(dd_real cell) {
#if DD_LANES == 16
  return __builtin_ia32_cvttps2dq512_mask(cell, dd_int{}, -1, 4);
#elif DD_LANES == 8
  return __builtin_ia32_cvttps2dq256(cell);
#else
  return __builtin_convertvector(dd_min(dd_each(DD_FARTHEST_CELL), dd_max(dd_each(-DD_FARTHEST_CELL), cell)), dd_int);
#endif
}

__attribute__((cold)) DD_OUTLINED void dd_open_slowly(dd_window *w, dd_context *cx, const dd_samples *image,
                                                      const dd_form *form, const float *cells, dd_u32 wanted) {
  const dd::Window copy = dd::copyWindowsAt(cx, *image, *form, cells, DD_LANES, wanted, w->corner);
  w->row = copy.row;
  w->plane = copy.plane;
}

// At least one lane is running. The others get a window that is merely readable.
DD_FN dd_window dd_open(dd_context *cx, const dd_samples *image, dd_form form, dd_real x, dd_real y, dd_real z,
                        dd_truth running) {
  const int bytes = dd_sample_bytes(form.sample, sizeof(float)), before = form.support - 1;
  dd_truth misses = {};
  dd_uint offset = {};
  const auto along = [&](int axis, dd_real cell, dd_u32 stride) __attribute__((always_inline)) {
    const dd_int whole = dd_whole(cell);
    if (form.border != DD_INSIDE) misses |= (whole < before) | (whole > image->size[axis] - form.support - 1);
    offset += (dd_uint(whole) - dd_u32(before)) * stride;
  };
  along(0, x, form.components);
  if (form.dimension > 1) along(1, y, dd_u32(image->stride[1]));
  if (form.dimension > 2) along(2, z, dd_u32(image->stride[2]));
  dd_window w;
  if (__builtin_expect((form.border != DD_INSIDE && dd_any(misses & running)) || image->huge, 0)) {
    const dd_real cells[] = {x, y, z};
    const dd_form kept = form;
    dd_open_slowly(&w, cx, image, &kept, reinterpret_cast<const float *>(cells), dd_bits(running));
    return w;
  }
  typedef dd_u64 Addresses __attribute__((vector_size(8 * DD_LANES)));
  const Addresses corners = __builtin_convertvector(offset & dd_uint(running), Addresses) * dd_u64(bytes) + image->samples;
  __builtin_memcpy(w.corner, &corners, sizeof corners);
  w.row = image->stride[1] * bytes;
  w.plane = image->stride[2] * bytes;
  return w;
}

}  // namespace dd_lanes

#endif
