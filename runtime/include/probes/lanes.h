// Probes in lanes. Gathering one sample for each lane would be slow, so the sums over z and y keep the rows as they
// lie in memory: in round k of four, each group of four lanes holds a quad of its k-th strand. A transposition then
// turns the finished lines back into one vector for each tap.
#ifndef DD_INCLUDE_PROBES_LANES_H
#define DD_INCLUDE_PROBES_LANES_H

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
#define DD_EACH_ROUND(k, unrolling) DD_PRAGMA(GCC unroll unrolling) for (int k = 0; k < 4; k++)

// The k-th weight of each group, in all four of its lanes.
#if DD_DOUBLE && DD_LANES == 8 && defined(__clang__)
#define dd_spread(weights, k) __builtin_ia32_permvardf512(weights, (DD_VECTOR_OF(long long)){DD_GROUPS(k, k, k, k)})
#elif DD_DOUBLE && DD_LANES == 8
#define dd_spread(weights, k) __builtin_shuffle(weights, dd_int{DD_GROUPS(0, 0, 0, 0)} + k)
#elif DD_LANES == 16 && defined(__clang__)
#define dd_spread(weights, k) __builtin_ia32_vpermilvarps512(weights, dd_each_word(k))
#elif DD_LANES == 16
#define dd_spread(weights, k) __builtin_ia32_vpermilvarps512_mask(weights, dd_each_word(k), weights, -1)
#elif DD_LANES == 8
#define dd_spread(weights, k) __builtin_ia32_vpermilvarps256(weights, dd_each_word(k))
#else
#define dd_spread(weights, k) dd_each_real(weights[k])
#endif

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

// One quad for each group, as one vector.
#ifdef __clang__
#define DD_JOIN_2(a, b) __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7)
#define DD_JOIN_4(a, b, c, d) __builtin_shufflevector(DD_JOIN_2(a, b), DD_JOIN_2(c, d), DD_GROUPS(0, 1, 2, 3))
#elif DD_DOUBLE
#define DD_JOIN_2(a, b) __builtin_ia32_insertf64x4_mask(__builtin_ia32_pd512_256pd(a), b, 1, dd_real{}, -1)
#else
#define DD_INSERT(vector, quad, group) __builtin_ia32_insertf32x4_mask(vector, quad, group, dd_real{}, -1)
#define DD_JOIN_2(a, b) __builtin_ia32_vinsertf128_ps256(__builtin_ia32_ps256_ps(a), b, 1)
#define DD_JOIN_4(a, b, c, d) DD_INSERT(DD_INSERT(DD_INSERT(__builtin_ia32_ps512_ps(a), b, 1), c, 2), d, 3)
#endif

// The windows that one round reads, one for each group of four lanes, and the present row's offset in them.
struct dd_rows {
  const char *corner0, *corner1, *corner2, *corner3;
  dd_i64 offset;
};
#define DD_IN_ROUND(k, group) ((4 * (group) + (k)) % DD_LANES)
#define DD_FIRST_ROW(w, k)                                                                             \
  dd_rows{(w).corner[DD_IN_ROUND(k, 0)], (w).corner[DD_IN_ROUND(k, 1)], (w).corner[DD_IN_ROUND(k, 2)], \
          (w).corner[DD_IN_ROUND(k, 3)], 0}

// The empty asm hides the offset from the compiler, which would otherwise keep every row's and run out of registers.
#define DD_MOVE_ROW(rows, w, y, z)                  \
  (rows).offset += (y) * (w).row + (z) * (w).plane; \
  asm("" : "+r"((rows).offset))

#define DD_LOAD_GROUP(group, rows, width, sample, first) \
  dd_load_##width##_##sample((rows).corner##group + (rows).offset, first)
#if DD_LANES == 16
#define DD_JOIN_ROW(...)                                                                                 \
  DD_JOIN_4(DD_LOAD_GROUP(0, __VA_ARGS__), DD_LOAD_GROUP(1, __VA_ARGS__), DD_LOAD_GROUP(2, __VA_ARGS__), \
            DD_LOAD_GROUP(3, __VA_ARGS__))
#elif DD_LANES == 8
#define DD_JOIN_ROW(...) DD_JOIN_2(DD_LOAD_GROUP(0, __VA_ARGS__), DD_LOAD_GROUP(1, __VA_ARGS__))
#else
#define DD_JOIN_ROW(...) DD_LOAD_GROUP(0, __VA_ARGS__)
#endif

// A row of floats takes the same instructions as above, but g++ compiles them far sooner as one statement. The memory
// operand keeps them behind the call that fills a copied window. AddressSanitizer must see each load.
#if DD_X86_BITS >= 256 && !DD_DOUBLE && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#if DD_LANES == 16
#define DD_ROW_REGISTER "=v"
#define DD_INSERT_GROUPS \
  "vinsertf32x4 $1, %c6(%2,%5), %0, %0; vinsertf32x4 $2, %c6(%3,%5), %0, %0; vinsertf32x4 $3, %c6(%4,%5), %0, %0"
#else
#define DD_ROW_REGISTER "=x"
#define DD_INSERT_GROUPS "vinsertf128 $1, %c6(%2,%5), %0, %0"
#endif
#define DD_FLOAT_ROW(rows, width, sample, first)                                                                  \
  ({                                                                                                              \
    dd_quad dd_row;                                                                                               \
    asm("vmovups %c6(%1,%5), %x0; " DD_INSERT_GROUPS                                                              \
        : DD_ROW_REGISTER(dd_row)                                                                                 \
        : "r"((rows).corner0), "r"((rows).corner1), "r"((rows).corner2), "r"((rows).corner3), "r"((rows).offset), \
          "i"((first) * sizeof(float)), "m"(*(const char(*)[])(rows).corner0));                                   \
    dd_row;                                                                                                       \
  })
#define DD_INSTEAD_quad_real , DD_FLOAT_ROW
#endif

// Uses DD_JOIN_ROW, unless a DD_INSTEAD_* puts another macro in second place.
#define DD_SECOND_OF(first, second, ...) second
#define DD_SECOND(...) DD_SECOND_OF(__VA_ARGS__)
#undef DD_LOAD_ROW
#define DD_LOAD_ROW(rows, width, sample, first) \
  DD_SECOND(DD_INSTEAD_##width##_##sample, DD_JOIN_ROW, )(rows, width, sample, first)

#define dd_quad_mul(weight, quad) ((weight) * (quad))
#define dd_quad_fma dd_fma

// Converts cells to ints. x86 gives the least int for NaN and on overflow, and that lies outside every image.
DD_FN dd_i32s dd_whole(dd_real cell) {
#if DD_X86_BITS == 512
  return DD_X86(cvtt, 2dq512_mask)(cell, dd_i32s{}, -1, 4);
#elif DD_X86_BITS == 256
  return DD_X86(cvtt, 2dq256)(cell);
#else
  return DD_CONVERT(dd_i32s, dd_min(dd_each_real(DD_FARTHEST_CELL), dd_max(dd_each_real(-DD_FARTHEST_CELL), cell)));
#endif
}

__attribute__((cold)) DD_OUTLINED void dd_open_slowly(dd_window *w, dd_context *cx, const dd_samples *image,
                                                      const dd_form *form, const ::dd_real *cells, dd_u32 wanted) {
  const dd::Window copy = dd::copyWindows(cx, *image, *form, cells, DD_LANES, wanted, w->corner);
  w->row = copy.row;
  w->plane = copy.plane;
}

// At least one lane must be running. An idle lane gets some readable window, since its loads still happen.
DD_FN dd_window dd_open(dd_context *cx, const dd_samples *image, dd_form form, dd_real x, dd_real y, dd_real z,
                        dd_truth running) {
  const int bytes = dd_sample_bytes(form.sample, DD_LANE_BYTES), before = form.support - 1;
  const dd_u32s wanted = dd_u32s(DD_CONVERT(dd_i32s, running));
  dd_i32s misses = {};
  dd_u32s offset = {}, firsts[3] = {};
  const auto along = [&](int axis, dd_real cell, dd_u32 stride) __attribute__((always_inline)) {
    const dd_i32s whole = dd_whole(cell);
    if (form.border != DD_INSIDE) misses |= (whole < before) | (whole > image->size[axis] - form.support - 1);
    firsts[axis] = dd_u32s(whole) - dd_u32(before);
    offset += firsts[axis] * stride;
  };
  along(0, x, form.components);
  if (form.dimension > 1) along(1, y, dd_u32(image->stride[1]));
  if (form.dimension > 2) along(2, z, dd_u32(image->stride[2]));
  dd_window w;
  if (form.border != DD_INSIDE && __builtin_expect(dd_any(DD_CONVERT(dd_truth, misses) & running), 0)) {
    const dd_real cells[] = {x, y, z};
    const dd_form kept = form;
    dd_open_slowly(&w, cx, image, &kept, reinterpret_cast<const ::dd_real *>(cells), dd_bits(running));
    return w;
  }
  typedef DD_VECTOR_OF(dd_u64) Addresses;
  Addresses corners = DD_CONVERT(Addresses, offset & wanted);
  if (form.dimension > 1 && __builtin_expect(image->huge, 0)) {
    // The offsets may have wrapped. Those within one row never do, and a call here would cost the fast path registers.
    const dd_u32s rows = (firsts[1] + firsts[2] * dd_u32(image->size[1])) & wanted;
    corners = DD_CONVERT(Addresses, firsts[0] * dd_u32(form.components) & wanted) +
              DD_CONVERT(Addresses, rows) * dd_u64(image->stride[1]);
  }
  corners = corners * dd_u64(bytes) + image->samples;
  __builtin_memcpy(w.corner, &corners, sizeof corners);
  w.row = image->stride[1] * bytes;
  w.plane = image->stride[2] * bytes;
  return w;
}

}  // namespace dd_lanes

#endif
