#include "inprocess/client/calls.h"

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
