// Runs a rule's tests on ranges of values, and searches for the widest ranges that decide them.
#include "core/thresholds.h"

#include "core/memory.h"

namespace dd {

namespace {

struct Bounds {
  double low, high;
};

// A bound that also holds if the operation was fused with the next, divided as roughly as a device may, or underflowed.
double beyond(double bound, int direction) {
  return bound == 0 ? 0 : bound + direction * (__builtin_fabs(bound) * 0x1p-20 + DD_LEAST_NORMAL);
}

Bounds rounded(double a, double b) { return {beyond(lesser(a, b), -1), beyond(greater(a, b), 1)}; }

Bounds throughLink(const SkipLink &link, Bounds x, double shared) {
  switch (link.op) {
    case SkipOp::Neg: return {-x.high, -x.low};
    case SkipOp::Abs: return {greater(0.0, greater(x.low, -x.high)), greater(-x.low, x.high)};
    case SkipOp::Add: return rounded(x.low + shared, x.high + shared);
    case SkipOp::Sub:
      return link.sharedIsFirst ? rounded(shared - x.low, shared - x.high) : rounded(x.low - shared, x.high - shared);
    case SkipOp::Mul: return rounded(x.low * shared, x.high * shared);
    case SkipOp::Div: return rounded(x.low / shared, x.high / shared);
    case SkipOp::Min: return {lesser(x.low, shared), lesser(x.high, shared)};
    case SkipOp::Max: return {greater(x.low, shared), greater(x.high, shared)};
    default: return x;
  }
}

// Whether the comparison has its outcome for all values within the bounds.
bool isDecided(const SkipLink &link, Bounds x, double shared) {
  if (link.op == SkipOp::Eq) return link.outcome ? x.low == shared && x.high == shared : shared < x.low || x.high < shared;
  const auto holdsAt = [&](double value) {
    const double left = link.sharedIsFirst ? shared : value, right = link.sharedIsFirst ? value : shared;
    return link.op == SkipOp::Lt ? left < right : left <= right;
  };
  return holdsAt(x.low) == link.outcome && holdsAt(x.high) == link.outcome;
}

// A device may take a denormal number for zero.
bool isOrdinary(double x) { return x == 0 || (__builtin_fabs(x) >= DD_LEAST_NORMAL && __builtin_fabs(x) < 0x1p127); }

bool isEmptyRange(const SkipRule &rule, const double *operands, float low, float high) {
  Bounds x = {low, high};
  for (Size index = 0; index < rule.links.count; index++) {
    const SkipLink &link = rule.links[index];
    const double shared = operands[index];
    if (!isOrdinary(shared) || (link.op == SkipOp::Div && shared == 0)) return false;
    if (link.op == SkipOp::Unless && shared != 0) return false;
    if (!isOrdinary(x.low) || !isOrdinary(x.high)) return false;
    if (link.op == SkipOp::Lt || link.op == SkipOp::Le || link.op == SkipOp::Eq) {
      if (!isDecided(link, x, shared)) return false;
      x = {low, high};
    } else {
      x = throughLink(link, x, shared);
    }
  }
  return true;
}

// Numbers the floats in their order, with 0 for zero. The denormal ones all give zero.
float floatNumbered(dd_i64 number) {
  const dd_u32 bits = dd_u32(number < 0 ? -number : number);
  float size;
  __builtin_memcpy(&size, &bits, sizeof size);
  return size < DD_LEAST_NORMAL ? 0 : number < 0 ? -size : size;
}

constexpr dd_i64 NumberOfLargest = dd_i64(127 + 60) << 23;

// The number nearest to `goal` that is still good, given that `good` is.
template <class IsGood> dd_i64 farthest(dd_i64 good, dd_i64 goal, IsGood isGood) {
  for (dd_i64 bad = goal + (goal < good ? -1 : 1); good - bad > 1 || bad - good > 1;) {
    const dd_i64 middle = good + (bad - good) / 2;
    (isGood(floatNumbered(middle)) ? good : bad) = middle;
  }
  return good;
}

}  // namespace

double sharedOperand(const Description &program, const SkipLink &link, const char *globals) {
  if (link.offset < 0) return link.constant;
  const char *at = globals + link.offset;
  if (link.op == SkipOp::Unless) return *at;
  return program.realBytes == sizeof(float) ? *reinterpret_cast<const float *>(at) : *reinterpret_cast<const double *>(at);
}

// Ranges grow from the lowest value, from zero and from the highest.
bool findEmptyValues(const SkipRule &rule, const double *operands, dd_range (&empty)[2]) {
  constexpr dd_i64 seeds[] = {-NumberOfLargest, 0, NumberOfLargest};
  int found = 0;
  for (const dd_i64 seed : seeds) {
    const float value = floatNumbered(seed);
    if (found == 2 || (found == 1 && value <= empty[0].high) || !isEmptyRange(rule, operands, value, value)) continue;
    const float low = floatNumbered(
        farthest(seed, -NumberOfLargest, [&](float trial) { return isEmptyRange(rule, operands, trial, value); }));
    const float high = floatNumbered(
        farthest(seed, NumberOfLargest, [&](float trial) { return isEmptyRange(rule, operands, low, trial); }));
    empty[1] = empty[found++] = {low, high};
  }
  return found > 0;
}

}  // namespace dd
