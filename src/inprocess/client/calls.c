#include "inprocess/client/calls.h"

static const uint32_t CLOSED_GATE = JD_GATE_CLOSED;

struct jd_call_link jd_call_link = {&CLOSED_GATE, 0};

void jd_connect_calls(void) {
    jd_call_link.cursor_distance = (uintptr_t)jd_core()->calls->cursor() - (uintptr_t)&jd_thread_cursor_;
    RELEASE(jd_call_link.gate, jd_core()->calls->gate());
}

void jd_count_call_slowly(uint64_t key) {
    jd_core()->calls->count(key);
}

void jd_profile_count_call(struct jd_site *function) {
    uint32_t id = LOAD(function->id);
    if (!LIKELY(id)) {
        id =
            jd_core()->site(function->name ? function->name : "", function->file ? function->file : "", function->line);
        STORE(function->id, id);
    }
    jd_count_call(JD_CALL_SITE | id);
}
