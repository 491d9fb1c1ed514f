#include "inprocess/writer/process.h"

#include <time.h>

static uint32_t never_started = JD_OFF;

struct jd_process jd_process = {.state = &never_started};

uint64_t jd_monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

uint32_t jd_take_from_pool(uint32_t size, uint32_t committed_size) {
    uint32_t used, offset;
    do {
        used = ACQUIRE(jd_process.pool_used);
        offset = (used + 63) & ~63u;
        if (offset + size > LOAD(jd_process.size) / 4 * 3 ||
            (committed_size && !jd_commit_pages((char *)jd_process.segment + offset, committed_size)))
            return 0;
    } while (!SWAP_IF(jd_process.pool_used, used, offset + size));
    return offset;
}

bool jd_process_shrink(void) {
    enum { SPARE_BYTES = 512 << 10, ALIGNMENT = 64 << 10 };
    uint32_t old_size = LOAD(jd_process.size);
    uint32_t used = LOAD(jd_process.pool_used);
    uint32_t size = (used + SPARE_BYTES) / ALIGNMENT * ALIGNMENT;
    size = size > JD_SEGMENT_MIN_BYTES ? size : JD_SEGMENT_MIN_BYTES;
    if (size >= old_size || !SWAP_IF(jd_process.size, old_size, size))
        return false;
    /* Moving the pool's end makes a thread that is taking a block retry, and so see the new size. */
    if (FETCH_ADD(jd_process.pool_used, 8) > size) {
        STORE(jd_process.size, old_size);
        return false;
    }
    return !SYSTEM_CALL(SYS_munmap, (char *)jd_process.segment + size, old_size - size);
}
