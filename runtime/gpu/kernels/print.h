// `print` on a GPU: threads record values, and the host puts them in order and formats them.
#ifndef DD_GPU_KERNELS_PRINT_H
#define DD_GPU_KERNELS_PRINT_H

// Gives one more than the record's number, or 0 if there is no room. It is not inlined, since programs print a lot.
DD_OUTLINED dd_u32 dd_add_record(DD_MEMORY dd_report *report, DD_MEMORY dd_record *records, dd_u32 capacity,
                                 dd_u64 value, dd_u32 turn, dd_u32 kind) {
  const dd_u32 number = dd_atomic_add(&report->records, 1);
  if (number >= capacity) {
    dd_atomic_or(&report->full, DD_FULL_RECORDS);
    return 0;
  }
  const dd_record record = {value, turn, kind};
  records[number] = record;
  return number + 1;
}

DD_FN void dd_print(dd_context *cx, dd_u32 kind, dd_u64 value) {
  if (cx->course != DD_GOING || DD_IS_DRY(cx)) return;
  const dd_u32 added = dd_add_record(cx->report, cx->records, cx->launch.record_capacity, value, dd_turn(cx),
                                     kind | cx->last_record << DD_PRINT_KIND_BITS);
  if (added == 0) cx->course = DD_ABANDONED;
  else cx->last_record = added;
}

DD_FN void dd_print_bool(dd_context *cx, bool value) { dd_print(cx, DD_PRINT_BOOL, value); }
DD_FN void dd_print_int(dd_context *cx, dd_int value) { dd_print(cx, DD_PRINT_INT, (dd_u64)(dd_i64)value); }
DD_FN void dd_print_real(dd_context *cx, dd_real value) { dd_print(cx, DD_PRINT_REAL, dd_real_bits(value)); }
DD_FN void dd_print_string(dd_context *cx, dd_string value) { dd_print(cx, DD_PRINT_STRING, (dd_u64)value); }

DD_FN void dd_take_back_text(dd_context *cx) {
  for (dd_u32 next = cx->last_record; next != 0;) {
    DD_MEMORY dd_record *record = cx->records + (next - 1);
    next = record->kind >> DD_PRINT_KIND_BITS;
    record->kind = DD_PRINT_NOTHING;
  }
}

#endif
