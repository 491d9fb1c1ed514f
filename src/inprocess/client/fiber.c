/* Threads that the program schedules itself. The recorder keeps their states, so nothing is remembered here. */
#include "inprocess/client/link.h"

_Static_assert(JD_SITE_BYTES <= 1 << JD_FIBER_SITE_BITS, "a site must fit beside a role or a flag");

static void write_for_fiber(enum jd_record_type type, uint32_t fiber, uint64_t object) {
    if (fiber)
        jd_core()->write_object(type, fiber, object);
}

static uint32_t site_of(const char *name) {
    return name && *name ? jd_core()->site(name, "", 0) : 0;
}

void jd_fiber_name(uint32_t fiber, const char *name, int32_t priority, uint32_t roles) {
    uint32_t site_and_roles = site_of(name) | roles << JD_FIBER_SITE_BITS;
    write_for_fiber(JD_RECORD_FIBER_NAME, fiber, (uint64_t)(uint32_t)priority << 32 | site_and_roles);
}

void jd_fiber_end(uint32_t fiber) {
    write_for_fiber(JD_RECORD_FIBER_END, fiber, 0);
}

uint32_t jd_fiber_declare_state(const char *name, int is_wait) {
    return site_of(name) | JD_STATE_OWN | (is_wait ? JD_STATE_OWN_WAIT : 0);
}

void jd_fiber_state(uint32_t fiber, uint32_t state) {
    write_for_fiber(JD_RECORD_FIBER_STATE, fiber, state);
}

void jd_fiber_wake(uint32_t fiber, uint32_t waker) {
    write_for_fiber(JD_RECORD_FIBER_WAKE, fiber, waker);
}

void jd_fiber_frame(uint32_t fiber) {
    jd_frame_with(&(struct jd_frame_info){.size = sizeof(struct jd_frame_info), .fiber = fiber});
}
