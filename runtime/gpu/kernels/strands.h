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
  dd_values_##member member = {0};                                                     \
  if (!((bits) & DD_COLUMN_BLANK)) member = DD_VALUES(cx, strand, member, offset);     \
  for (int i = 0; i < count; i++) self->member[i] = member.at[i];
  DD_COLUMNS_WITH(DD_LOAD, cx, strand, self, )
}

// The columns to store. Sequences count as visible, since the heap's collector reads them all.
// Blank columns are stored only with the visible ones alone, as a strand stabilizes.
enum { DD_STORE_CONSTANT = 1, DD_STORE_VISIBLE = 2, DD_STORE_PRIVATE = 4, DD_STORE_CHANGING = 6, DD_STORE_ALL = 7 };
#define DD_STORE_CLASS(bits, element_bytes)                                    \
  (((bits) & DD_COLUMN_CHANGES) == 0                       ? DD_STORE_CONSTANT \
   : (bits) != DD_COLUMN_CHANGES || (element_bytes) != 0 ? DD_STORE_VISIBLE    \
                                                         : DD_STORE_PRIVATE)

DD_FN void dd_store(const dd_context *cx, dd_u32 strand, const dd_state *self, int classes) {
#define DD_STORE(cx, strand, self, classes, member, type, count, offset, bits, element_bytes) \
  if ((bits) & DD_COLUMN_BLANK ? classes == DD_STORE_VISIBLE                                  \
                               : classes & DD_STORE_CLASS(bits, element_bytes)) {             \
    dd_values_##member values;                                                                \
    for (int i = 0; i < count; i++) values.at[i] = self->member[i];                           \
    DD_VALUES(cx, strand, member, offset) = values;                                           \
  }
  DD_COLUMNS_WITH(DD_STORE, cx, strand, self, classes)
}

#if DD_SPAWNS
#include "gpu/kernels/children.h"
#endif

#if DD_QUERY_DIMENSION
#include "gpu/kernels/query.h"
#endif

#endif
