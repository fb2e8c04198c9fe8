// The leaves and the joints of the tree that reduces a term over strands, in the program's precision.
#ifndef DD_INCLUDE_CPU_REDUCE_H
#define DD_INCLUDE_CPU_REDUCE_H

// `Wrapping` is the type in which sums and products are taken. A NaN never wins a comparison, so min and max skip it.
template <class Wrapping, class T> DD_FN T dd_fold(int how, T total, T term) {
  if (how == DD_REDUCE_SUM) return T(Wrapping(total) + Wrapping(term));
  if (how == DD_REDUCE_PRODUCT) return T(Wrapping(total) * Wrapping(term));
  return (how == DD_REDUCE_MIN ? term < total : total < term) ? term : total;
}

template <class T> DD_FN T dd_fold_start(int how, T least, T greatest) {
  return how == DD_REDUCE_SUM ? 0 : how == DD_REDUCE_PRODUCT ? 1 : how == DD_REDUCE_MIN ? greatest : least;
}

static dd::Number dd_reduce(dd::Worker &worker, const dd::Reduction &request, dd::Size begin, dd::Size end) {
  const dd::Reduction reduction = request;
  const dd_globals *g = static_cast<const dd_globals *>(worker.view.globals);
  constexpr dd_int GreatestInt = dd_int(~dd_uint(0) >> 1);
  dd_real real = dd_fold_start<dd_real>(reduction.how, -__builtin_inff(), __builtin_inff());
  dd_int integer = dd_fold_start<dd_int>(reduction.how, -GreatestInt - 1, GreatestInt);
  dd_enter(worker, dd::Place::Reduction);
  for (dd::Size strand = begin; strand < end; strand++) {
    if (!dd::isInSet(worker.view.status[strand], reduction.set)) continue;
    dd_state state;
    dd_load_state(worker.view, dd_u32(strand), &state, DD_COLUMN_REDUCED);
    if (reduction.real) real = dd_fold<dd_real>(reduction.how, real, dd_real_term(&worker, g, reduction.term, &state));
    else integer = dd_fold<dd_uint>(reduction.how, integer, dd_int_term(&worker, g, reduction.term, &state));
    if (DD_ALLOCATES) worker.scratch.reset();
  }
  dd::Number result;
  if (reduction.real) result.real = real;
  else result.integer = integer;
  return result;
}

static dd::Number dd_combine(const dd::Reduction &reduction, dd::Number left, dd::Number right) {
  if (reduction.real) left.real = dd_fold<dd_real>(reduction.how, dd_real(left.real), dd_real(right.real));
  else left.integer = dd_fold<dd_uint>(reduction.how, dd_int(left.integer), dd_int(right.integer));
  return left;
}

#endif
