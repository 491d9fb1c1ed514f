#include "inprocess/writer/process.h"

#include <string.h>
#include <sys/mman.h>
#include <time.h>

static uint32_t never_started = JD_OFF;

struct jd_process jd_process = {.state = &never_started};

uint64_t jd_monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

/* A bit for each page of the segment that this process has populated. No machine has smaller pages. */
enum { PAGE_BYTES = 4096 };
static uint32_t populated_pages[JD_SEGMENT_BYTES / PAGE_BYTES / 32];

void jd_forget_populated_pages(void) {
    memset(populated_pages, 0, sizeof populated_pages);
}

static bool has_bit(const uint32_t *bits, size_t index) {
    return ACQUIRE(bits[index / 32]) >> index % 32 & 1;
}

bool jd_commit_pages(void *start, size_t size) {
    uintptr_t offset = (uintptr_t)start - (uintptr_t)jd_process.segment;
    if (LOAD(*jd_process.state) != JD_RECORDING || offset >= LOAD(jd_process.size) || offset + size > JD_SEGMENT_BYTES)
        return jd_populate_pages(start, size);
    struct jd_extension *extension = jd_extension_of(jd_process.segment);
    STORE(extension->pool_used, LOAD(jd_process.pool_used));
    STORE(extension->sites_used, LOAD(jd_process.sites_used));
    size_t page = offset / PAGE_BYTES;
    size_t end_page = (offset + size + PAGE_BYTES - 1) / PAGE_BYTES;
    while (page < end_page &&
           (has_bit(populated_pages, page) || has_bit(extension->committed_chunks, page * PAGE_BYTES / JD_CHUNK_BYTES)))
        page++;
    if (page < end_page && !jd_populate_pages(start, size))
        return false;
    for (; page < end_page; page++)
        __atomic_fetch_or(&populated_pages[page / 32], 1u << page % 32, __ATOMIC_RELEASE);
    return true;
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

/* Keeps every thread out of most of the pool's unused part. Returns the size of that part, which starts at the new
 * jd_process.size. */
static uint32_t close_end_of_pool(void) {
    enum { SPARE_BYTES = 512 << 10, ALIGNMENT = 64 << 10 };
    uint32_t old_size = LOAD(jd_process.size);
    uint32_t used = LOAD(jd_process.pool_used);
    uint32_t size = (used + SPARE_BYTES) / ALIGNMENT * ALIGNMENT;
    size = size > JD_SEGMENT_MIN_BYTES ? size : JD_SEGMENT_MIN_BYTES;
    if (size >= old_size || !SWAP_IF(jd_process.size, old_size, size))
        return 0;
    /* Moving the pool's end makes a thread that is taking a block retry, and so see the new size. */
    if (FETCH_ADD(jd_process.pool_used, 8) > size) {
        STORE(jd_process.size, old_size);
        return 0;
    }
    return old_size - size;
}

bool jd_process_shrink(void) {
    uint32_t closed = close_end_of_pool();
    return closed && !SYSTEM_CALL(SYS_munmap, (char *)jd_process.segment + jd_process.size, closed);
}

int jd_process_hide_pool(int (*lock_all)(int), int flags) {
    uint32_t closed = close_end_of_pool();
    char *end = (char *)jd_process.segment + jd_process.size;
    bool hidden = closed && !SYSTEM_CALL(SYS_mprotect, end, closed, PROT_NONE);
    int result = lock_all(flags);
    if (hidden)
        SYSTEM_CALL(SYS_munlock, end, closed);
    if (!hidden || !SYSTEM_CALL(SYS_mprotect, end, closed, PROT_READ | PROT_WRITE))
        FETCH_ADD(jd_process.size, closed);
    return result;
}
