// Windows whose rows are at least a vector long. Each running lane sums its own, a span of a whole vector at a time.
#ifndef DD_INCLUDE_PROBES_WIDE_LANES_H
#define DD_INCLUDE_PROBES_WIDE_LANES_H

namespace dd_lanes {

typedef dd_real dd_span __attribute__((aligned(4), may_alias));

// The last span overlaps the one before, so that no load leaves its row.
#define DD_EACH_SPAN(first, scalars)                                                 \
  DD_PRAGMA(GCC unroll 1) for (int dd_at = 0, first = 0; dd_at < (scalars);          \
                               dd_at += DD_LANES, first = dd::lesser(dd_at, (scalars) - DD_LANES))

#define DD_FIRST_SPAN(w, lane, first) ((w).corner[lane] + (first) * sizeof(::dd_real))
#define DD_LOAD_SPAN(span) (*reinterpret_cast<const dd_span *>(span))
// As in DD_MOVE_ROW, the empty asm keeps the compiler from holding every row's address.
#define DD_MOVE_SPAN(span, w, y, z)          \
  (span) += (y) * (w).row + (z) * (w).plane; \
  asm("" : "+r"(span))

// For each lane, a row summed over z and y.
template <int Scalars> class dd_row_sums {
 public:
  __attribute__((always_inline)) explicit dd_row_sums(dd_truth running) {
    for (dd_u32 idle = dd_bits(~running); idle != 0; idle &= idle - 1) {
      DD_EACH_SPAN(first, Scalars) *span(__builtin_ctz(idle), first) = dd_real{};
    }
  }

  __attribute__((always_inline)) dd_span *span(int lane, int first) { return (dd_span *)(sums[lane] + first); }

  // Gives the four scalars from `first` on, as one vector each.
  __attribute__((always_inline)) void read(dd_line &line, int first) const {
    DD_EACH_ROUND(k, 4) {
      const dd_rows rows = {row(DD_IN_ROUND(k, 0)), row(DD_IN_ROUND(k, 1)), row(DD_IN_ROUND(k, 2)), row(DD_IN_ROUND(k, 3)), 0};
      line[k] = DD_JOIN_ROW(rows, quad, real, first);
    }
    dd_transpose(line);
  }

 private:
  __attribute__((always_inline)) const char *row(int lane) const { return reinterpret_cast<const char *>(sums[lane]); }

  alignas(sizeof(dd_real)) ::dd_real sums[DD_LANES][(Scalars + DD_LANES - 1) / DD_LANES * DD_LANES];
};

}  // namespace dd_lanes

#endif
