#include "inprocess/agent/wine/awaited.h"

/* When the objects of each of jd_waiters' buckets were last released, as a count of releases. */
static uint32_t release_order[JD_WAITER_BUCKETS];
static uint32_t release_count;

static uint32_t *order_of(uint64_t object) {
    return &release_order[jd_waiters_of(object) - jd_waiters];
}

static void add_waiter(const struct jd_awaited *awaited, uint32_t amount) {
    for (uint32_t index = 0; index < awaited->count; index++)
        FETCH_ADD(*jd_waiters_of(awaited->family | awaited->numbers[index]), amount);
}

void jd_awaited_begin(const struct jd_awaited *awaited) {
    add_waiter(awaited, 1);
}

void jd_awaited_end(const struct jd_awaited *awaited) {
    add_waiter(awaited, -1u);
}

/* A wait for all is ended by the last of them. */
uint64_t jd_awaited_ender(const struct jd_awaited *awaited, uint32_t index) {
    if (index >= awaited->count)
        return 0;
    uint64_t ender = awaited->family | awaited->numbers[index];
    uint32_t now = LOAD(release_count);
    for (uint32_t other = 0; awaited->needs_all && other < awaited->count; other++) {
        uint64_t object = awaited->family | awaited->numbers[other];
        if (now - LOAD(*order_of(object)) < now - LOAD(*order_of(ender)))
            ender = object;
    }
    return ender;
}

bool jd_awaited_note_release(uint64_t object) {
    if (!LOAD(*jd_waiters_of(object)))
        return false;
    STORE(*order_of(object), FETCH_ADD(release_count, 1) + 1);
    return true;
}
