#include "inprocess/agent/runtimes/own_memory.h"

#include "inprocess/writer/memory.h"
#include "inprocess/writer/process.h"

/* Every size of page is a multiple of this. */
enum { PAGE_BYTES = 4096 };

static bool test_page(struct jd_tested_pages *tested, uintptr_t page) {
    for (uint32_t age = 1; age <= JD_TESTED_PAGES && age <= tested->tests; age++)
        if (tested->pages[(tested->tests - age) % JD_TESTED_PAGES] == page)
            return true;
    if (!jd_is_readable(page))
        return false;
    tested->pages[tested->tests++ % JD_TESTED_PAGES] = page;
    return true;
}

bool jd_read_own_memory(void *tested_pages, uint64_t address, void *to, size_t size) {
    if (address < PAGE_BYTES || address > UINTPTR_MAX - size)
        return false;
    uintptr_t from = (uintptr_t)address;
    for (uintptr_t page = from / PAGE_BYTES; size && page <= (from + size - 1) / PAGE_BYTES; page++)
        if (!test_page(tested_pages, page * PAGE_BYTES))
            return false;
    /* Not memcpy, which a sanitizer would check as the program's own access. */
    size_t at = 0;
    for (; from % sizeof(uintptr_t) == 0 && at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
        uintptr_t word = *(const volatile uintptr_t *)(from + at);
        __builtin_memcpy((unsigned char *)to + at, &word, sizeof word);
    }
    for (; at < size; at++)
        ((unsigned char *)to)[at] = ((const volatile unsigned char *)from)[at];
    return true;
}

int jd_buffer_claim(struct jd_buffer_owners *owners, bool *is_stale) {
    uint32_t pid = jd_process.pid;
    for (int index = 0; index < JD_WALK_BUFFERS; index++) {
        uint32_t owner = __atomic_exchange_n(&owners->owner_pids[index], pid, __ATOMIC_ACQUIRE);
        *is_stale = owner != 0;
        if (owner != pid)
            return index;
    }
    return -1;
}

void jd_buffer_release(struct jd_buffer_owners *owners, int index) {
    RELEASE(owners->owner_pids[index], 0);
}
