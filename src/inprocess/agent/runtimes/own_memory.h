/* What a walker needs to read its own process from a signal handler. None of it changes errno. */
#pragma once

#include "runtimes/memory.h"

enum { JD_TESTED_PAGES = 16, JD_WALK_BUFFERS = 16 };

/* The pages that one walk has found readable. Zero it for each walk, since pages come and go. */
struct jd_tested_pages {
    uintptr_t pages[JD_TESTED_PAGES];
    uint32_t tests;
};

/* A jd_memory_reader, whose context is a struct jd_tested_pages. It has the kernel test each page, and then copies
 * directly. So any address is safe unless another thread unmaps that page during the walk: follow only what the calling
 * thread keeps alive. Under a seccomp filter that forbids the test, every read fails. */
bool jd_read_own_memory(void *tested_pages, uint64_t address, void *to, size_t size);

/* Shares JD_WALK_BUFFERS static buffers among the threads, since a handler's stack may be small. It starts as zeros. */
struct jd_buffer_owners {
    uint32_t owner_pids[JD_WALK_BUFFERS]; /* so that a fork frees every buffer */
};

/* Returns the index of a buffer, or -1 if all are in use. Sets `*is_stale` if a fork caught another thread in that
 * buffer, which may then be half written. */
int jd_buffer_claim(struct jd_buffer_owners *owners, bool *is_stale);
void jd_buffer_release(struct jd_buffer_owners *owners, int index);
