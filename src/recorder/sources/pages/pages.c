/* Commits the pages that each program will need next, and keeps the session to its share of /dev/shm.
 *
 * A program that commits a page itself takes its address space's lock, which another of its threads may hold for long.
 * The recorder commits through the file, which needs no such lock. This source gives no evidence. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/sources/shared/source.h"
#include "wire/session.h"

enum { POOL_AHEAD_BYTES = 512 << 10, SITES_AHEAD_BYTES = 32 << 10, SLOTS_AHEAD = 16, LEAST_SHARE_BYTES = 1 << 20 };

static const int64_t ROUND_NS = 15 * MILLISECOND;

struct pages {
    int64_t next_round_ns;
    uint64_t used_bytes;  /* by the segments that were seen so far in this round */
    uint64_t spare_bytes; /* of the session's share */
    bool is_over_share;
};

static void *start(struct source_context *context) {
    (void)context;
    return allocate(sizeof(struct pages));
}

static void commit(struct pages *pages, const struct live_process *process, uint64_t offset, uint64_t size) {
    uint32_t *words = jd_extension_of(process->view.memory)->committed_chunks;
    for (uint64_t chunk = offset / JD_CHUNK_BYTES; chunk * JD_CHUNK_BYTES < offset + size; chunk++) {
        if ((chunk + 1) * JD_CHUNK_BYTES > process->view.size || pages->spare_bytes < JD_CHUNK_BYTES)
            return;
        uint32_t bit = 1u << chunk % 32;
        if (SHARED_LOAD(words[chunk / 32]) & bit)
            continue;
        if (fallocate(process->fd, FALLOC_FL_KEEP_SIZE, (off_t)(chunk * JD_CHUNK_BYTES), JD_CHUNK_BYTES))
            return;
        pages->spare_bytes -= JD_CHUNK_BYTES;
        __atomic_fetch_or(&words[chunk / 32], bit, __ATOMIC_RELEASE);
    }
}

static int64_t poll_process(void *state, struct live_process *process, const struct poll_time *time) {
    struct pages *pages = state;
    struct stat file;
    if (pages->next_round_ns || time->last || fstat(process->fd, &file))
        return TIME_MAX;
    pages->used_bytes += (uint64_t)file.st_blocks * 512;
    struct jd_extension *extension = jd_extension_of(process->view.memory);
    if (!(SHARED_LOAD(process->view.memory->header.flags) & JD_HAS_EXTENSION) || !SHARED_LOAD(extension->pool_used))
        return TIME_MAX;
    __atomic_store_n(&extension->is_over_share, pages->is_over_share, __ATOMIC_RELAXED);
    commit(pages, process, SHARED_LOAD(extension->pool_used), POOL_AHEAD_BYTES);
    commit(pages, process, offsetof(struct jd_segment, sites) + (uint64_t)SHARED_LOAD(extension->sites_used),
           SITES_AHEAD_BYTES);
    commit(pages, process, offsetof(struct jd_segment, slots[0]) + process->slot_count * sizeof(struct jd_slot),
           SLOTS_AHEAD * sizeof(struct jd_slot));
    return TIME_MAX;
}

/* A round is under way while next_round_ns is 0. Only half of the share is given out ahead of need. */
static int64_t poll_all(void *state, const struct poll_time *time) {
    struct pages *pages = state;
    struct statvfs room;
    if (pages->next_round_ns) {
        if (time->now_ns >= pages->next_round_ns)
            pages->next_round_ns = 0;
        return TIME_MAX;
    }
    uint64_t free_bytes = statvfs(JD_SHARED_MEMORY, &room) ? 0 : (uint64_t)room.f_bavail * room.f_frsize;
    uint64_t share_bytes = (free_bytes + pages->used_bytes) / JD_SHARED_MEMORY_SHARE;
    pages->is_over_share = pages->used_bytes > share_bytes && pages->used_bytes > LEAST_SHARE_BYTES;
    pages->spare_bytes = pages->used_bytes < share_bytes / 2 ? share_bytes / 2 - pages->used_bytes : 0;
    pages->used_bytes = 0;
    pages->next_round_ns = time->now_ns + ROUND_NS;
    return TIME_MAX;
}

const struct source PAGE_SOURCE = {.start = start, .poll_process = poll_process, .poll = poll_all, .stop = free};
