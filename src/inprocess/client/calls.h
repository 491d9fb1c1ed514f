/* What the hooks that count calls know of the writer. */
#pragma once

#include "inprocess/client/link.h"

/* For whatever the fast path cannot count. */
void jd_count_call_slowly(uint64_t key);

static inline __attribute__((always_inline)) void jd_count_call(uint64_t key) {
    uint32_t gate = LOAD(*jd_call_link.gate);
    if (gate == JD_GATE_CLOSED)
        return;
    const struct jd_call_cursor *cursor = (const void *)((uintptr_t)&jd_thread_cursor_ + jd_call_link.cursor_distance);
    if (!LIKELY(gate != JD_GATE_FORKED && jd_count_known_call(cursor, gate, key)))
        jd_count_call_slowly(key);
}
