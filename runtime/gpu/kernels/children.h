// `new` on a GPU: the records of a step's children, and their move into the store when it is over.
#ifndef DD_GPU_KERNELS_CHILDREN_H
#define DD_GPU_KERNELS_CHILDREN_H

#include "gpu/kernels/census.h"

// The bytes of the blank columns that come before this offset in a dd_state.
#define DD_ADD_BLANK(end, b, c, d, member, type, count, offset, bits, element_bytes) \
  +(((bits) & DD_COLUMN_BLANK) && offset < end ? sizeof(type) * count : 0)
#define DD_HELD_BEFORE(end) (end - (0 DD_COLUMNS_WITH(DD_ADD_BLANK, end, , , )))

// Records lie apart, so each is moved whole, in few instructions. The members for blank columns go unused.
#define DD_IN_RECORD(member, type, count, offset, bits, element_bytes)                     \
  struct {                                                                                 \
    char before[sizeof(dd_birth) + ((bits) & DD_COLUMN_BLANK ? 0 : DD_HELD_BEFORE(offset))]; \
    type at[(bits) & DD_COLUMN_BLANK ? 1 : count];                                         \
  } member;
typedef union {
  dd_four_words pieces[DD_CHILD_BYTES(DD_HELD_BEFORE(DD_STATE_BYTES)) / sizeof(dd_four_words)];
  dd_birth birth;
  DD_COLUMNS(DD_IN_RECORD)
} dd_child;
DD_ASSERT(child_as_on_the_host, sizeof(dd_child) == DD_CHILD_BYTES(DD_HELD_BEFORE(DD_STATE_BYTES)));

DD_FN DD_MEMORY dd_child *dd_child_at(DD_MEMORY char *records, dd_u32 number) {
  return (DD_MEMORY dd_child *)records + number;
}

// A step that is abandoned leaves records that nothing refers to.
DD_FN void dd_spawn(dd_context *cx, const dd_state *state) {
  if (cx->course != DD_GOING || DD_IS_DRY(cx)) return;
  DD_MEMORY dd_child *place = dd_child_at(cx->firstborn, cx->strand);
  const dd_birth birth = {1, cx->last_child};
  if (DD_SPAWNS_SEVERAL && cx->children > 0) {
    const dd_u32 number = cx->launch.child_start + dd_atomic_add(&cx->report->children, 1);
    if (number >= cx->launch.child_capacity) {
      dd_abandon(cx, DD_FULL_SPAWN_BUFFER);
      return;
    }
    place = dd_child_at(cx->spawnBuffer, number);
    cx->last_child = number + 1;
  }
  dd_child child = {0};
  child.birth = birth;
#define DD_RECORD(child, state, c, d, member, type, count, offset, bits, element_bytes) \
  if (!((bits) & DD_COLUMN_BLANK))                                                      \
    for (int i = 0; i < count; i++) child.member.at[i] = state->member[i];
  DD_COLUMNS_WITH(DD_RECORD, child, state, , )
  *place = child;
  cx->children++;
}

DD_FN void dd_commit_children(dd_context *cx, DD_MEMORY dd_tally *tally) {
  if (cx->children == 0) return;
  cx->births[cx->strand] = 1;
  dd_atomic_add(&tally->born, DD_SPAWNS_SEVERAL ? cx->children : 1);
  const dd_birth birth = {cx->children, cx->last_child};
  if (DD_SPAWNS_SEVERAL && cx->children > 1) dd_child_at(cx->firstborn, cx->strand)->birth = birth;
}

// Gives the head of the record.
DD_FN dd_birth dd_adopt_child(const dd_context *cx, DD_MEMORY const dd_child *record, dd_u32 strand) {
  const dd_child child = *record;
  dd_state state;
#define DD_UNPACK(child, state, c, d, member, type, count, offset, bits, element_bytes) \
  if (!((bits) & DD_COLUMN_BLANK))                                                      \
    for (int i = 0; i < count; i++) state.member[i] = child.member.at[i];
  DD_COLUMNS_WITH(DD_UNPACK, child, state, , )
  dd_store(cx, strand, &state, DD_STORE_ALL);
  cx->status[strand] = DD_IS_FRESH;
  return child.birth;
}

// Appends a parent's children to the store, after those of earlier parents. The census is of the parents.
DD_FN void dd_adopt_children(const dd_context *cx, dd_u32 parent) {
  const dd_u32 group = parent / DD_GROUP, earlier = dd_earlier_members(cx->census, cx->launch.strands, parent);
  const dd_u32 first = cx->launch.strands + cx->census[group] +
                       (DD_SPAWNS_SEVERAL ? dd_children_of(group, earlier, cx->firstborn, sizeof(dd_child))
                                          : dd_count_bits(earlier));
  // The chain goes from the first child to the last, and back from there.
  DD_MEMORY const dd_child *record = dd_child_at(cx->firstborn, parent);
  for (dd_u32 strand = first;; strand--) {
    const dd_birth birth = dd_adopt_child(cx, record, strand);
    if (!DD_SPAWNS_SEVERAL || birth.previous == 0) break;
    if (strand == first) strand += birth.children;
    record = dd_child_at(cx->spawnBuffer, birth.previous - 1);
  }
}

#endif
