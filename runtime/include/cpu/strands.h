// The services of strand code on the CPU that need its dd_state, and the moves between a dd_state and the columns.
#ifndef DD_INCLUDE_CPU_STRANDS_H
#define DD_INCLUDE_CPU_STRANDS_H

#define DD_SLOT(member) dd_slot_##member
#define DD_NUMBER_SLOT(member, ...) DD_SLOT(member),
enum { DD_COLUMNS(DD_NUMBER_SLOT) dd_slots };

#define DD_COUNT_SEQUENCE(member, type, count, offset, bits, elementBytes) +(elementBytes > 0)
constexpr int dd_sequence_slots = 0 DD_COLUMNS(DD_COUNT_SEQUENCE);

DD_FN void dd_spawn(dd_context *cx, const dd_state *child) {
  dd::Worker &worker = dd_worker(cx);
  if (dd_sequence_slots > 0) return dd::spawn(worker, child);
  worker.parents.push(worker.self);
  char *record = worker.children.extend(DD_STATE_BYTES);
  // Variable by variable, since one wide load would wait for all the narrow stores that made the child.
#define DD_RECORD(record, child, c, d, member, type, count, offset, bits, ...)                   \
  _Pragma("GCC unroll 4") for (int part = 0; part < count && !((bits) & DD_COLUMN_BLANK); part++) \
      __builtin_memcpy(record + offset + part * sizeof(type), child->member + part, sizeof(type));
  DD_COLUMNS_WITH(DD_RECORD, record, child, , )
}

// The bytes of the shared state variables that come before this offset in a dd_state.
constexpr dd::Size dd_shared_before(int end) {
#define DD_ADD_SHARED(end, b, c, d, member, type, count, offset, bits, ...) \
  +((bits) & DD_COLUMN_SHARED && offset < end ? count * sizeof(type) : 0)
  return 0 DD_COLUMNS_WITH(DD_ADD_SHARED, end, , , );
}
constexpr dd::Size dd_record_bytes = dd::recordBytes(dd_shared_before(DD_STATE_BYTES));
template <int Offset> constexpr dd::Size dd_in_record = dd_shared_before(Offset);

template <class Scalar> DD_FN Scalar dd_of_neighbour(dd_context *cx, dd_strand other, dd::Size offset) {
  Scalar value;
  __builtin_memcpy(&value, dd_worker(cx).view.grid.records + other * dd_record_bytes + offset, sizeof value);
  return value;
}

#define DD_NEIGHBOUR(cx, strand, member, type, count, offset, component) \
  dd_of_neighbour<::type>(cx, strand, dd_in_record<offset> + (component) * sizeof(::type))

#if DD_QUERY_DIMENSION
#include "include/cpu/query.h"
#endif

// Copies scalar by scalar, which lets the compiler keep each in a register of its own.
template <class Scalar> DD_FN void dd_copy(Scalar *to, const Scalar *from, int count) {
#pragma GCC unroll 16
  for (int index = 0; index < count; index++) to[index] = from[index];
}

#define DD_IN_COLUMN(view, strand, member, type, count) \
  ((type *)(view.columns[DD_SLOT(member)]) + dd::Size(strand) * count)

// Loads the columns that have any of `wanted`'s bits; -1 stands for all, even those with none.
DD_FN void dd_load_state(const dd::StepView &view, dd_u32 strand, dd_state *state, int wanted) {
#define DD_LOAD(view, strand, state, wanted, member, type, count, offset, bits, elementBytes) \
  if (wanted < 0 || ((bits) & wanted)) dd_copy<type>(state->member, DD_IN_COLUMN(view, strand, member, type, count), count);
  DD_COLUMNS_WITH(DD_LOAD, view, strand, state, wanted)
}

DD_FN void dd_clear_blanks(dd_state *state) {
#define DD_CLEAR(state, b, c, d, member, type, count, offset, bits, ...) \
  if ((bits) & DD_COLUMN_BLANK) __builtin_memset(state->member, 0, sizeof state->member);
  DD_COLUMNS_WITH(DD_CLEAR, state, , , )
}

// Stores the columns that can have changed, and that a strand of this status still needs. Sequences are kept apart.
DD_FN void dd_store_state(const dd::StepView &view, dd_u32 strand, const dd_state *state, int status, bool isNew) {
  const auto isWanted = [=](int bits) __attribute__((always_inline)) {
    return (isNew || (bits & DD_COLUMN_CHANGES)) &&
           ((status == DD_ACTIVE && !(bits & DD_COLUMN_BLANK)) || (status == DD_STABLE && (bits & dd::LastingColumns)));
  };
#define DD_STORE(view, strand, state, isWanted, member, type, count, offset, bits, elementBytes) \
  if (elementBytes == 0 && isWanted(bits)) {                                                      \
    dd_copy<type>(DD_IN_COLUMN(view, strand, member, type, count), state->member, count);        \
  }
  DD_COLUMNS_WITH(DD_STORE, view, strand, state, isWanted)
}

template <class Scalar> DD_FN void dd_trade_sequence(Scalar *, dd_seq *&) {}
DD_FN void dd_trade_sequence(dd_seq *member, dd_seq *&next) { dd::exchange(*member, *next++); }

// Stores the state's sequences, and frees all others that the strand has built.
DD_FN void dd_keep_sequences(dd::Worker &worker, dd_u32 strand, dd_state *state, int status) {
  if constexpr (dd_sequence_slots > 0) {
    // The runtime gets copies: the address of the state would force all of it out of the registers.
    dd_seq sequences[dd_sequence_slots + 1] = {}, *next = sequences;
#define DD_TRADE(state, next, c, d, member, type, count, offset, bits, elementBytes) \
  if (elementBytes > 0) dd_trade_sequence(state->member, next);
    DD_COLUMNS_WITH(DD_TRADE, state, next, , )
    dd::keepSequences(worker, strand, next = sequences, status);
    DD_COLUMNS_WITH(DD_TRADE, state, next, , )
  }
  if (DD_ALLOCATES) worker.scratch.reset();
}

#endif
