// Probes on the CPU: rows of samples are loaded four at a time, through the compiler's vector extension.
#ifndef DD_INCLUDE_PROBES_CPU_H
#define DD_INCLUDE_PROBES_CPU_H

#include "core/window.h"

typedef dd_real dd_quad __attribute__((vector_size(4 * sizeof(dd_real))));
typedef dd_quad dd_line;
typedef dd::Window dd_window;

#define DD_PART(line, index) (line)[index]
#define DD_LOAD_ROW(cx, w, form, width, sample, y, z, first) \
  dd_load_##width##_##sample((w).corner + (y) * (w).row + (z) * (w).plane, first)

typedef dd_quad dd_loose_quad __attribute__((aligned(4), may_alias));
#define dd_load_quad_real(row, first) (*(const dd_loose_quad *)((row) + (first) * sizeof(::dd_real)))

// A pair fills the lower half of a quad, and zeros the rest.
DD_FN dd_quad dd_load_pair_real(const char *row, int first) {
#if DD_DOUBLE
  const double *at = reinterpret_cast<const double *>(row) + first;
  return dd_quad{at[0], at[1]};
#else
  // Two floats as one word take a single load.
  typedef dd_u64 Words __attribute__((vector_size(16)));
  typedef dd_u64 LooseWord __attribute__((aligned(4), may_alias));
  return dd_quad(Words{*reinterpret_cast<const LooseWord *>(row + first * sizeof(float))});
#endif
}

typedef dd_i32 dd_four_ints __attribute__((vector_size(16)));
#define DD_DEFINE_LOADS(name, sample, type)                                              \
  DD_FN dd_quad dd_load_quad_##name(const char *row, int first) {                        \
    const type *at = reinterpret_cast<const type *>(row) + first;                        \
    return __builtin_convertvector((dd_four_ints{at[0], at[1], at[2], at[3]}), dd_quad); \
  }                                                                                      \
  DD_FN dd_quad dd_load_pair_##name(const char *row, int first) {                        \
    const type *at = reinterpret_cast<const type *>(row) + first;                        \
    return __builtin_convertvector((dd_four_ints{at[0], at[1]}), dd_quad);               \
  }
DD_NARROW_SAMPLES(DD_DEFINE_LOADS)

DD_FN dd_quad dd_quad_mul(dd_real weight, dd_quad quad) { return weight * quad; }

DD_FN dd_quad dd_quad_fma(dd_real weight, dd_quad quad, dd_quad sum) {
#if defined(__FMA__) && __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(weight - dd_quad{}, quad, sum);
#elif defined(__FMA__) && DD_DOUBLE
  return __builtin_ia32_vfmaddpd256(weight - dd_quad{}, quad, sum);
#elif defined(__FMA__)
  return __builtin_ia32_vfmaddps(weight - dd_quad{}, quad, sum);
#else
  return weight * quad + sum;
#endif
}

DD_FN dd_real dd_quad_dot(dd_quad weights, dd_quad line) {
  const dd_quad products = weights * line;
  const dd_quad pairs = products + dd_quad{products[2], products[3], products[2], products[3]};
  return pairs[0] + pairs[1];
}

DD_FN dd_window dd_open(dd_context *cx, const dd_samples *image, dd_form form, dd_real x, dd_real y, dd_real z) {
  const int bytes = dd_sample_bytes(form.sample, sizeof(dd_real));
  const auto firstTap = [form](dd_real cell) __attribute__((always_inline)) {
    return (form.border == DD_INSIDE ? dd_i32(cell) : dd_cell_index(cell)) - (form.support - 1);
  };
  const dd_i32 i = firstTap(x), j = form.dimension > 1 ? firstTap(y) : 0, k = form.dimension > 2 ? firstTap(z) : 0;
  const bool fits = dd_fits(i, form.support, image->size[0]) &
                    (form.dimension < 2 || dd_fits(j, form.support, image->size[1])) &
                    (form.dimension < 3 || dd_fits(k, form.support, image->size[2]));
  if (form.border != DD_INSIDE && __builtin_expect(!fits, 0)) {
    const dd_real cells[] = {x, y, z};
    const char *corner;
    // Passes a copy of the form: if its own address escaped, the compiler would no longer treat its fields as constants.
    return dd::copyWindows(cx, *image, dd_form(form), cells, 1, 1, &corner);
  }
  const dd_i64 offset = dd_i64(i) * form.components + j * image->stride[1] + k * image->stride[2];
  return {dd_resolve(cx, image->samples) + offset * bytes, image->stride[1] * bytes, image->stride[2] * bytes};
}

#endif
