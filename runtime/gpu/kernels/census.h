// A census numbers some of the strands in their order. It has two words for each DD_GROUP strands, so it costs far less
// than a scan over them all: first for each group how many come before it, and then for each a mask of its members.
#ifndef DD_GPU_KERNELS_CENSUS_H
#define DD_GPU_KERNELS_CENSUS_H

#include "gpu/kernels/dialect.h"
#include "gpu/kernels/launch.h"

DD_FN dd_u32 dd_groups(dd_u32 strands) { return (strands + DD_GROUP - 1) / DD_GROUP; }

DD_FN dd_u32 dd_members(DD_MEMORY const dd_u32 *census, dd_u32 strands, dd_u32 group) {
  return census[dd_groups(strands) + group];
}

DD_FN dd_u32 dd_earlier_members(DD_MEMORY const dd_u32 *census, dd_u32 strands, dd_u32 strand) {
  return dd_members(census, strands, strand / DD_GROUP) & ((1u << strand % DD_GROUP) - 1);
}

// The strand that the lowest bit of a group's mask stands for.
DD_FN dd_u32 dd_first_member(dd_u32 group, dd_u32 mask) { return group * DD_GROUP + dd_count_bits(~mask & (mask - 1)); }

DD_FN dd_u32 dd_children_of(dd_u32 group, dd_u32 mask, DD_MEMORY const char *firstborn, dd_u64 child_bytes) {
  dd_u32 children = 0;
  for (; mask != 0; mask &= mask - 1) {
    children += ((DD_MEMORY const dd_birth *)(firstborn + dd_first_member(group, mask) * child_bytes))->children;
  }
  return children;
}

#endif
