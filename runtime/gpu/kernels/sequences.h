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
  // Several loads come before their stores, so that the waits for them overlap.
  const dd_u64 run = 4 * sizeof(dd_four_words);
  for (; bytes >= run && ((dd_u64)to | (dd_u64)from) % sizeof(dd_four_words) == 0; bytes -= run, to += run, from += run) {
    dd_four_words pieces[4];
    for (int i = 0; i < 4; i++) pieces[i] = ((DD_MEMORY const dd_four_words *)from)[i];
    for (int i = 0; i < 4; i++) ((DD_MEMORY dd_four_words *)to)[i] = pieces[i];
  }
  dd_copy_share(to, from, bytes, 0, 1);
}

// The blocks of a warp's threads lie far apart, so touching a block's head costs as much as appending to it.
DD_FN void dd_close_block(dd_context *cx) {
  if (!DD_ALLOCATES || cx->open == 0) return;
  ((DD_MEMORY dd_block *)(cx->heap + cx->open) - 1)->used = cx->open_used;
  cx->open = 0;
}

DD_FN void dd_open_block(dd_context *cx, dd_u64 data, dd_block head) {
  cx->open = data;
  cx->open_used = head.used;
  cx->open_capacity = head.capacity;
}

// A dry run appends in place too, and then gives that room back, or the real step would have to copy the sequence.
// The tag holds the block's `used` meanwhile.
DD_FN void dd_note_end(const dd_context *cx, dd_seq *s) {
  DD_MEMORY const dd_block *head = (DD_MEMORY const dd_block *)dd_seq_data(cx, *s) - 1;
  s->tag = s->length > 0 && head->owner == cx->strand ? head->used : 0;
}

DD_FN void dd_restore_end(const dd_context *cx, const dd_seq *s) {
  if (s->tag != 0) ((DD_MEMORY dd_block *)dd_seq_data(cx, *s) - 1)->used = s->tag;
}

// One thread copies slowly, so small blocks grow fourfold.
DD_FN dd_u32 dd_capacity_for(dd_u32 length, dd_u32 old_length, int element_bytes) {
  const dd_u32 room = (dd_u64)length * (element_bytes + 1) <= 2048 ? 3 * old_length : old_length;
  return length + room < 4 ? 4 : length + room;
}

DD_FN dd_seq dd_seq_extend(dd_context *cx, dd_seq s, int extra, int element_bytes) {
  dd_seq longer = {0, 0, 0};
  const dd_u32 length = (dd_u32)s.length + (dd_u32)extra;
  if (length > DD_LONGEST_SEQUENCE) dd_fail(cx, DD_FAULT_LENGTH, 0);
  if (cx->course != DD_GOING) return longer;
  if (extra == 0) return s;

  if (s.length > 0 && s.data != cx->open) {
    dd_close_block(cx);
    const dd_block head = ((DD_MEMORY dd_block *)dd_seq_data(cx, s))[-1];
    if (head.owner == cx->strand) dd_open_block(cx, s.data, head);
  }
  if (s.length > 0 && s.data == cx->open && cx->open_used == (dd_u32)s.length && length <= cx->open_capacity) {
    cx->open_used = length;
    s.length = (dd_i32)length;
    return s;
  }
  dd_close_block(cx);
  const dd_block head = {length, dd_capacity_for(length, (dd_u32)s.length, element_bytes), cx->strand, 0};
  const dd_u64 place = dd_allocate(cx, DD_BLOCK_BYTES(head.capacity, element_bytes));
  if (place == 0) return longer;
  *(DD_MEMORY dd_block *)(cx->heap + place) = head;
  longer.data = place + sizeof(dd_block);
  longer.length = (dd_i32)length;
  dd_open_block(cx, longer.data, head);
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
