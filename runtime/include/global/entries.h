// Offers a program's global code to the runtime, which knows neither dd_globals nor the program's precision.
#ifndef DD_INCLUDE_GLOBAL_ENTRIES_H
#define DD_INCLUDE_GLOBAL_ENTRIES_H

extern const dd::GlobalCode dd_global_code = {
    [](dd_context *cx, void *globals, dd_i64 *first, dd_i64 *last) {
      dd_int low[DD_AXES], high[DD_AXES];
      dd_initialize(cx, static_cast<dd_globals *>(globals), low, high);
      for (int axis = 0; axis < DD_AXES; axis++) {
        first[axis] = low[axis];
        last[axis] = high[axis];
      }
    },
    [](dd_context *cx, void *globals) { dd_global_start(cx, static_cast<dd_globals *>(globals)); },
    [](dd_context *cx, void *globals) { dd_global_update(cx, static_cast<dd_globals *>(globals)); },
};

#endif
