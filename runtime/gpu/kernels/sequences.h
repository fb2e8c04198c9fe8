// Dynamic sequences on a GPU. They lie in one heap, which the host grows and collects; an address is an offset in it.
#ifndef DD_GPU_KERNELS_SEQUENCES_H
#define DD_GPU_KERNELS_SEQUENCES_H

typedef dd_u64 dd_mark;

#define DD_LONGEST_SEQUENCE 0x7fffffffu

DD_FN DD_MEMORY char *dd_seq_data(const dd_context *cx, dd_seq s) { return cx->heap + s.data; }

DD_FN dd_mark dd_scratch_mark(const dd_context *cx) { return cx->cursor; }

// Chunks come at rising addresses. When scratch has outgrown one, the next is larger, until one holds it all.
DD_FN void dd_scratch_release(dd_context *cx, dd_mark mark) {
  if (mark < cx->chunk) cx->next_chunk_bytes = 2 * (cx->chunk_end - cx->chunk);
  cx->cursor = mark < cx->chunk ? cx->chunk : mark;
}

// Gives 0 if the heap is full.
DD_FN dd_u64 dd_allocate(dd_context *cx, dd_u64 bytes) {
  if (cx->cursor + bytes > cx->chunk_end) {
    const dd_u64 wanted = bytes > cx->next_chunk_bytes ? bytes : cx->next_chunk_bytes;
    const dd_u64 start = cx->launch.heap_start + dd_atomic_add_64(&cx->report->heap_bytes, wanted);
    if (start + wanted > cx->launch.heap_end) {
      dd_abandon(cx, DD_FULL_HEAP);
      return 0;
    }
    cx->chunk = cx->cursor = start;
    cx->chunk_end = start + wanted;
  }
  cx->cursor += bytes;
  return cx->cursor - bytes;
}

DD_OUTLINED void dd_copy_elements(DD_MEMORY char *to, DD_MEMORY const char *from, dd_u64 bytes) {
  dd_copy_share(to, from, bytes, 0, 1);
}

DD_FN dd_seq dd_seq_extend(dd_context *cx, dd_seq s, int extra, int element_bytes) {
  dd_seq longer = {0, 0, 0};
  const dd_u32 length = (dd_u32)s.length + (dd_u32)extra;
  if (length > DD_LONGEST_SEQUENCE) dd_fail(cx, DD_FAULT_LENGTH, 0);
  if (cx->course != DD_GOING) return longer;
  if (extra == 0) return s;

  if (s.length > 0) {
    DD_MEMORY dd_block *block = (DD_MEMORY dd_block *)dd_seq_data(cx, s) - 1;
    if (block->owner == cx->strand && block->used == (dd_u32)s.length && length <= block->capacity) {
      block->used = length;
      s.length = (dd_i32)length;
      return s;
    }
  }
  const dd_u32 doubled = length + (dd_u32)s.length;
  const dd_block head = {length, doubled < 4 ? 4 : doubled, cx->strand, 0};
  const dd_u64 place = dd_allocate(cx, DD_BLOCK_BYTES(head.capacity, element_bytes));
  if (place == 0) return longer;
  *(DD_MEMORY dd_block *)(cx->heap + place) = head;
  longer.data = place + sizeof(dd_block);
  longer.length = (dd_i32)length;
  dd_copy_elements(dd_seq_data(cx, longer), dd_seq_data(cx, s), DD_PADDED_BYTES(s.length, element_bytes));
  return longer;
}

DD_FN dd_seq dd_seq_concat(dd_context *cx, dd_seq a, dd_seq b, int element_bytes) {
  if (a.length == 0) return b;
  const dd_seq both = dd_seq_extend(cx, a, b.length, element_bytes);
  if (both.length > 0) {
    DD_MEMORY char *tail = dd_seq_data(cx, both) + (dd_u64)a.length * element_bytes;
    dd_copy_elements(tail, dd_seq_data(cx, b), (dd_u64)b.length * element_bytes);
  }
  return both;
}

#endif
