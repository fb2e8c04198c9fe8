// The services on a GPU that need dd_state: moving it between registers and columns, `new`, and queries.
#ifndef DD_GPU_KERNELS_STRANDS_H
#define DD_GPU_KERNELS_STRANDS_H

// A strand's values in a column. Saying how they are aligned lets one instruction move up to 16 bytes.
#define DD_ALIGNMENT(bytes) ((bytes) % 16 == 0 ? 16 : (bytes) & -(bytes))
#define DD_DEFINE_VALUES(member, type, count, offset, bits, element_bytes)      \
  typedef struct __attribute__((aligned(DD_ALIGNMENT(sizeof(type) * count)))) { \
    type at[count];                                                             \
  } dd_values_##member;
DD_COLUMNS(DD_DEFINE_VALUES)
#define DD_VALUES(cx, strand, member, offset) \
  ((DD_MEMORY dd_values_##member *)(cx->state + (dd_u64)cx->launch.capacity * (offset)))[strand]

DD_FN void dd_load(const dd_context *cx, dd_u32 strand, dd_state *self) {
#define DD_LOAD(cx, strand, self, d, member, type, count, offset, bits, element_bytes) \
  const dd_values_##member member = DD_VALUES(cx, strand, member, offset);             \
  for (int i = 0; i < count; i++) self->member[i] = member.at[i];
  DD_COLUMNS_WITH(DD_LOAD, cx, strand, self, )
}

// The columns to store. Sequences count as visible, since the heap's collector reads them all.
enum { DD_STORE_CONSTANT = 1, DD_STORE_VISIBLE = 2, DD_STORE_PRIVATE = 4, DD_STORE_CHANGING = 6, DD_STORE_ALL = 7 };
#define DD_STORE_CLASS(bits, element_bytes)                                    \
  (((bits) & DD_COLUMN_CHANGES) == 0                       ? DD_STORE_CONSTANT \
   : (bits) != DD_COLUMN_CHANGES || (element_bytes) != 0 ? DD_STORE_VISIBLE    \
                                                         : DD_STORE_PRIVATE)

DD_FN void dd_store(const dd_context *cx, dd_u32 strand, const dd_state *self, int classes) {
#define DD_STORE(cx, strand, self, classes, member, type, count, offset, bits, element_bytes) \
  if (classes & DD_STORE_CLASS(bits, element_bytes)) {                                        \
    dd_values_##member values;                                                                \
    for (int i = 0; i < count; i++) values.at[i] = self->member[i];                           \
    DD_VALUES(cx, strand, member, offset) = values;                                           \
  }
  DD_COLUMNS_WITH(DD_STORE, cx, strand, self, classes)
}

#if DD_SPAWNS
typedef struct {
  dd_birth birth;
  dd_state state;
} dd_child;

DD_FN DD_MEMORY dd_child *dd_child_at(const dd_context *cx, dd_u32 number) {
  return (DD_MEMORY dd_child *)(cx->spawnBuffer + number * DD_CHILD_BYTES(DD_STATE_BYTES));
}
DD_ASSERT(child_fits, sizeof(dd_child) <= DD_CHILD_BYTES(DD_STATE_BYTES));

DD_FN void dd_spawn(dd_context *cx, const dd_state *state) {
  if (cx->course != DD_GOING) return;
  const dd_u32 number = cx->launch.child_start + dd_atomic_add(&cx->report->children, 1);
  if (number >= cx->launch.child_capacity) {
    dd_abandon(cx, DD_FULL_SPAWN_BUFFER);
    return;
  }
  const dd_birth birth = {cx->strand, cx->children++, cx->last_child, 0};
  dd_child_at(cx, number)->birth = birth;
  dd_child_at(cx, number)->state = *state;
  cx->last_child = number + 1;
}

DD_FN void dd_take_back_children(dd_context *cx) {
  for (dd_u32 next = cx->last_child; next != 0; next = dd_child_at(cx, next - 1)->birth.previous) {
    dd_child_at(cx, next - 1)->birth.parent = DD_NOBODY;
  }
}
#endif

#if DD_QUERY_DIMENSION
#include "gpu/kernels/query.h"
#endif

#endif
