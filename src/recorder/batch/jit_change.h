/* One change to a process's JIT code, from its rings, its jitdump file or its perf map. */
#pragma once

#include "wire/jit.h"

/* The code from `offset` on comes from this line. */
struct jit_line {
    uint32_t offset, line;
};

struct jit_change {
    enum jd_jit_change kind;
    int64_t time_ns;
    uint64_t start;
    uint64_t size;      /* of added code; removed code with a size need not have been added as one range */
    uint64_t old_start; /* of moved code */
    const char *name, *file;
    uint32_t first_line; /* where a script defines the function, or 0 */
    int16_t function_slot;
    uint16_t frame;               /* an enum jd_jit_frame */
    const struct jit_line *lines; /* in the order of their offsets */
    size_t line_count;
};

typedef void jit_change_handler(void *context, const struct jit_change *change);
