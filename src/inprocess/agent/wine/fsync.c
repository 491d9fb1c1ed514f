/* Wine's futexes. With fsync, each Windows object is a word in a file that the server and all its clients map, each
 * at an address of its own. So such a futex goes by its offset in the file. Any other futex is the one that a thread
 * sleeps on in a critical section, an SRW lock, a condition variable or WaitOnAddress. */
#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/waits/futexes.h"
#include "inprocess/agent/wine/server.h"
#include "inprocess/agent/wine/wine.h"

/* That is room for half a million objects. */
enum { PAGE_BYTES = 4096, PLACES = 4096, MOST_PROBES = 16 };

#define FSYNC_OBJECTS (JD_OBJECT_SHARED | UINT64_C(1) << 61)

/* A hash table of the file's mapped pages. Wine never unmaps a page that it has used. */
static struct page {
    uintptr_t address; /* 0 while the place is free */
    uint32_t offset;
} pages[PLACES];

/* Tells two prefixes apart, since the file's name holds the prefix's inode. 0 until the file is mapped. */
static uint32_t file_hash;

/* Null if the page is not there, or finds no room. */
static struct page *find_page(uintptr_t address, bool adds) {
    uint32_t home = (uint32_t)(address / PAGE_BYTES) * 2654435761u >> 20;
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        struct page *page = &pages[(home + probe) % PLACES];
        if (adds)
            SWAP_IF(page->address, 0, address);
        if (LOAD(page->address) == address)
            return page;
        if (!LOAD(page->address))
            break;
    }
    return NULL;
}

static void note_mapping(const void *start, size_t size, int fd, uint64_t offset) {
    char path[128];
    if (!jd_descriptor_path(fd, path, sizeof path))
        return;
    const char *name = strrchr(path, '/');
    const char *suffix = name && !strncmp(name, "/wine-", 6) ? strstr(name, "-fsync") : NULL;
    if (!suffix)
        return;
    uint32_t hash = 0;
    while (name < suffix)
        hash = hash * 31 + (unsigned char)*name++;
    STORE(file_hash, hash % 0xFFFFFF + 1);
    for (size_t done = 0; done < size; done += PAGE_BYTES) {
        struct page *page = find_page((uintptr_t)start + done, true);
        if (page)
            STORE(page->offset, (uint32_t)(offset + done));
    }
}

void *jd_wine_map(void *start, size_t size, int protection, int flags, int fd, off64_t offset) {
    void *mapped = mmap64(start, size, protection, flags, fd, offset);
    if (mapped != MAP_FAILED && flags & MAP_SHARED && !(flags & MAP_FIXED) && fd >= 0)
        note_mapping(mapped, size, fd, (uint64_t)offset);
    return mapped;
}

/* 0 if the word is not in the file. */
static uint64_t object_at(uintptr_t address) {
    const struct page *page = LOAD(file_hash) ? find_page(address - address % PAGE_BYTES, false) : NULL;
    return page ? FSYNC_OBJECTS | (uint64_t)LOAD(file_hash) << 32 | (LOAD(page->offset) + address % PAGE_BYTES) : 0;
}

static uint64_t object_or_address(uintptr_t address) {
    uint64_t object = object_at(address);
    return object ? object : address;
}

static long call_futex(long number, const long *words) {
    return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static long wait_on_several(const long *words) {
    const struct jd_futex_waiter *waiters = (const struct jd_futex_waiter *)words[0];
    struct jd_waiting waiting;
    jd_wait_begin(&waiting, JD_WAIT_WINDOWS_OBJECT, object_or_address((uintptr_t)waiters->address));
    long woken = call_futex(JD_CALL_FUTEX_WAITV, words);
    if (woken > 0)
        waiting.object = object_or_address((uintptr_t)waiters[woken].address);
    jd_wait_end(&waiting, TIMED_OUT_IF(woken < 0 && errno == ETIMEDOUT), 0);
    return woken;
}

bool jd_wine_futex(long number, const long *words, long *outcome) {
    /* Wine probes for futex_waitv with an empty list. */
    if (number == JD_CALL_FUTEX_WAITV && words[0] && (unsigned)words[1]) {
        *outcome = wait_on_several(words);
        return true;
    }
    if (!jd_is_futex_call(number))
        return false;
    uintptr_t address = (uintptr_t)words[0];
    uint64_t object = object_at(address);
    int command = (int)words[1] & FUTEX_CMD_MASK;
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) {
        *outcome = WAIT_IN(object ? JD_WAIT_WINDOWS_OBJECT : JD_WAIT_WINDOWS_LOCK, object ? object : address,
                           call_futex(number, words), TIMED_OUT_IF(result < 0 && errno == ETIMEDOUT));
        return true;
    }
    if (command != FUTEX_WAKE || !object)
        return false;
    /* A mutex's word is its owner, and so has just become 0. An event's or a semaphore's has just left 0. */
    jd_wine_release(object, !LOAD(*(const uint32_t *)address));
    *outcome = call_futex(number, words);
    return true;
}
