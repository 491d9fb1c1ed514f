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

static const int64_t CHECK_EVERY_NS = 15 * MILLISECOND, RECHECK_EVERY_NS = 2 * SECOND;

struct segment_use {
    uint64_t bytes;
    uint64_t signature; /* of all that makes a segment grow */
    int64_t checked_ns;
};

struct pages {
    struct map segments; /* struct segment_use, by process id */
    int64_t room_checked_ns;
    uint64_t used_bytes;  /* by all segments */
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

/* Only half of the share is given out ahead of need. */
static void check_room(struct pages *pages, int64_t now_ns) {
    struct statvfs room;
    if (now_ns - pages->room_checked_ns < CHECK_EVERY_NS)
        return;
    uint64_t free_bytes = statvfs(JD_SHARED_MEMORY, &room) ? 0 : (uint64_t)room.f_bavail * room.f_frsize;
    uint64_t share_bytes = (free_bytes + pages->used_bytes) / JD_SHARED_MEMORY_SHARE;
    pages->is_over_share = pages->used_bytes > share_bytes && pages->used_bytes > LEAST_SHARE_BYTES;
    pages->spare_bytes = pages->used_bytes < share_bytes / 2 ? share_bytes / 2 - pages->used_bytes : 0;
    pages->room_checked_ns = now_ns;
}

static void measure(struct pages *pages, const struct live_process *process, struct segment_use *use) {
    struct stat file;
    if (fstat(process->fd, &file))
        return;
    pages->used_bytes += (uint64_t)file.st_blocks * 512 - use->bytes;
    use->bytes = (uint64_t)file.st_blocks * 512;
}

/* A process with one thread and no frames has no other thread to wait for, and is most often a short command. */
static void commit_ahead(struct pages *pages, const struct live_process *process) {
    const struct jd_extension *extension = jd_extension_of(process->view.memory);
    if (process->slot_count < 2 && !process->streams.count)
        return;
    commit(pages, process, SHARED_LOAD(extension->pool_used), POOL_AHEAD_BYTES);
    commit(pages, process, offsetof(struct jd_segment, sites) + (uint64_t)SHARED_LOAD(extension->sites_used),
           SITES_AHEAD_BYTES);
    commit(pages, process, offsetof(struct jd_segment, slots[0]) + process->slot_count * sizeof(struct jd_slot),
           SLOTS_AHEAD * sizeof(struct jd_slot));
}

static int64_t poll_process(void *state, struct live_process *process, const struct poll_time *time) {
    struct pages *pages = state;
    if (time->last)
        return TIME_MAX;
    struct segment_use *use = map_get_pointer(&pages->segments, process->id);
    if (!use) {
        use = allocate(sizeof *use);
        map_put_pointer(&pages->segments, process->id, use);
    }
    struct jd_extension *extension = jd_extension_of(process->view.memory);
    bool tells_use =
        SHARED_LOAD(process->view.memory->header.flags) & JD_HAS_EXTENSION && SHARED_LOAD(extension->pool_used);
    uint64_t signature = tells_use
                             ? hash_mix(hash_mix(SHARED_LOAD(extension->pool_used), SHARED_LOAD(extension->sites_used)),
                                        process->slot_count * 2 + (process->streams.count != 0))
                             : (uint64_t)time->now_ns;
    if (time->now_ns - use->checked_ns >= (signature == use->signature ? RECHECK_EVERY_NS
                                           : tells_use                 ? 0
                                                                       : CHECK_EVERY_NS)) {
        measure(pages, process, use);
        check_room(pages, time->now_ns);
        if (tells_use)
            commit_ahead(pages, process);
        use->signature = signature;
        use->checked_ns = time->now_ns;
    }
    if (tells_use)
        __atomic_store_n(&extension->is_over_share, pages->is_over_share, __ATOMIC_RELAXED);
    return TIME_MAX;
}

static void end_process(void *state, struct live_process *process) {
    struct pages *pages = state;
    struct segment_use *use = map_get_pointer(&pages->segments, process->id);
    pages->used_bytes -= use ? use->bytes : 0;
    free(use);
    map_put(&pages->segments, process->id, 0);
}

static void stop(void *state) {
    map_free(&((struct pages *)state)->segments);
    free(state);
}

const struct source PAGE_SOURCE = {start, poll_process, .end_process = end_process, .stop = stop};
