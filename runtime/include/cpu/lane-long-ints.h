// 64-bit ints in lanes of 32 bits, for --long-int without --double. Each is a dd_long: a low and a high vector. Nearly
// all ints of a program fit in the low one, so what is costly at full width first tests for that.
#ifndef DD_INCLUDE_CPU_LANE_LONG_INTS_H
#define DD_INCLUDE_CPU_LANE_LONG_INTS_H

namespace dd_lanes {

DD_FN dd_truth dd_is_wide(dd_long a) { return a.high != a.low >> 31; }

DD_FN dd_truth operator==(dd_long a, dd_long b) { return (a.low == b.low) & (a.high == b.high); }
DD_FN dd_truth operator!=(dd_long a, dd_long b) { return ~(a == b); }
DD_FN dd_truth operator<(dd_long a, dd_long b) {
  return (a.high < b.high) | ((a.high == b.high) & (dd_uint(a.low) < dd_uint(b.low)));
}
DD_FN dd_truth operator<=(dd_long a, dd_long b) { return ~(b < a); }

// A true comparison is -1, which makes the carry and the borrow.
DD_FN dd_long operator+(dd_long a, dd_long b) {
  const dd_int low = dd_int_add(a.low, b.low);
  return {low, dd_int_sub(dd_int_add(a.high, b.high), dd_uint(low) < dd_uint(a.low))};
}
DD_FN dd_long operator-(dd_long a, dd_long b) {
  return {dd_int_sub(a.low, b.low), dd_int_add(dd_int_sub(a.high, b.high), dd_uint(a.low) < dd_uint(b.low))};
}
DD_FN dd_long operator-(dd_long a) { return dd_long{} - a; }

// The upper half of the low words' product comes from their 16-bit parts.
DD_FN dd_long operator*(dd_long a, dd_long b) {
  const dd_uint x = dd_uint(a.low), y = dd_uint(b.low), x0 = x & 0xffff, x1 = x >> 16, y0 = y & 0xffff, y1 = y >> 16;
  const dd_uint middle = x1 * y0 + (x0 * y0 >> 16), other = x0 * y1 + (middle & 0xffff);
  const dd_uint upper = x1 * y1 + (middle >> 16) + (other >> 16);
  return {dd_int(x * y), dd_int(upper + x * dd_uint(b.high) + dd_uint(a.high) * y)};
}

template <class Vector> DD_FN Vector dd_select(dd_truth condition, Vector yes, Vector no) {
  return DD_SELECT(condition, yes, no);
}
DD_FN dd_long dd_select(dd_truth condition, dd_long yes, dd_long no) {
  return {DD_SELECT(condition, yes.low, no.low), DD_SELECT(condition, yes.high, no.high)};
}

DD_FN dd_long dd_int_abs(dd_long a) { return dd_select(a.high < 0, -a, a); }
DD_FN dd_long dd_int_min(dd_long a, dd_long b) { return dd_select(b < a, b, a); }
DD_FN dd_long dd_int_max(dd_long a, dd_long b) { return dd_select(a < b, b, a); }
DD_FN dd_long dd_int_hash(dd_long a, dd_long b) { return dd_int_hash(a.low, b.low); }
DD_FN dd_real dd_uniform(dd_long a, dd_long b) { return dd_uniform(a.low, b.low); }
DD_FN dd_int dd_status(dd_long status) { return DD_SELECT(dd_is_wide(status), dd_each_word(DD_DEAD), status.low); }

DD_OUTLINED dd_long dd_divide_wide(const dd_long a, const dd_long b) {
  DD_EACH_LANE(dd_long, lane, ::dd_int_div(a[lane], b[lane]));
}
// The least 32-bit int over -1 needs the high word too.
DD_FN dd_long dd_int_div(dd_long a, dd_long b) {
  if (dd_any(dd_is_wide(a) | dd_is_wide(b) | (b.low == -1))) return dd_divide_wide(a, b);
  return dd_int_div(a.low, b.low);
}
DD_FN dd_long dd_int_rem(dd_long a, dd_long b) { return dd_select(b == dd_long{}, dd_long{}, a - dd_int_div(a, b) * b); }

template <dd_i32 By> DD_OUTLINED dd_long dd_divide_wide_by(const dd_long a) { DD_EACH_LANE(dd_long, lane, a[lane] / By); }
template <dd_i32 By> DD_FN dd_long dd_int_div_by(dd_long a) {
  return dd_any(dd_is_wide(a)) ? dd_divide_wide_by<By>(a) : dd_long(a.low / By);
}
// The remainder fits in the low word, so only that of the quotient matters.
template <dd_i32 By> DD_FN dd_long dd_int_rem_by(dd_long a) {
  return dd_int_sub(a.low, dd_uint(dd_int_div_by<By>(a).low) * dd_u32(By));
}

DD_OUTLINED dd_real dd_wide_to_real(const dd_long a) { DD_EACH_LANE(dd_real, lane, ::dd_to_real(a[lane])); }
DD_FN dd_real dd_to_real(dd_long a) { return dd_any(dd_is_wide(a)) ? dd_wide_to_real(a) : DD_CONVERT(dd_real, a.low); }

DD_OUTLINED dd_long dd_real_to_wide(dd_real x) { DD_EACH_LANE(dd_long, lane, ::dd_to_int(x[lane])); }
DD_FN dd_long dd_to_long(dd_real x) {
  return dd_any(~(dd_abs(x) < 0x1p31f)) ? dd_real_to_wide(x) : dd_long(DD_CONVERT(dd_int, x));
}

DD_OUTLINED dd_real dd_powi(dd_real base, const dd_long exponent) {
  if (!dd_any(dd_is_wide(exponent))) return dd_powi(base, exponent.low);
  DD_EACH_LANE(dd_real, lane, ::dd_powi(base[lane], exponent[lane]));
}

// A wide index is out of range, as -1 is.
DD_FN dd_int dd_narrow_index(dd_long index) { return index.low | dd_is_wide(index); }

// Generated code stands in this namespace. The macros for arithmetic on ints use these two names.
namespace dd_long_ints {
typedef dd_long dd_int, dd_uint;
}

}  // namespace dd_lanes

#undef dd_each_int
#undef DD_SELECT
#undef DD_ELEMENT
#undef DD_LOOK_UP
#define dd_each_int(value) dd_long(dd_i64(value))
#define dd_to_int dd_to_long
#define DD_SELECT dd_select
#define DD_ELEMENT(cx, type, sequence, index, width, part) dd_element<::type>(sequence, dd_narrow_index(index), width, part)
#define DD_LOOK_UP(table, index, count, stride) dd_gather(table, dd_narrow_index(index), count, stride)

#endif
