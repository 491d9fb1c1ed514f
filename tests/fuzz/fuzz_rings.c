/* Drains a segment that the input writes, and checks that the entries which come of it can be stored and read back. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "formats/recording/decoder.h"
#include "formats/recording/encoder.h"
#include "patch.h"
#include "recorder/sources/shared/source.h"
#include "recorder/unwinding/code_jobs.h"

extern const struct source RING_SOURCE;

enum { SEGMENT_BYTES = 4 << 20, MOST_DRAINS = 8 };

/* While an input runs, time is made up so that runs repeat, and no file opens, since the input chooses the paths. */
static _Thread_local bool isolated;
static int64_t made_up_ns;

int clock_gettime(clockid_t clock, struct timespec *time) {
    if (!isolated || clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, time);
    made_up_ns += MILLISECOND;
    *time = (struct timespec){made_up_ns / SECOND, made_up_ns % SECOND};
    return 0;
}

int open(const char *path, int flags, ...) {
    if (isolated) {
        errno = ENOENT;
        return -1;
    }
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

/* Takes the next patch off the input, cut down to what the input and the segment hold. Null at the end. */
static const uint8_t *next_patch(const uint8_t **at, const uint8_t *end, struct patch *patch) {
    if ((size_t)(end - *at) < sizeof *patch)
        return NULL;
    memcpy(patch, *at, sizeof *patch);
    const uint8_t *bytes = *at + sizeof *patch;
    patch->offset %= SEGMENT_BYTES;
    patch->size = (uint16_t)min_ns(patch->size, min_ns(end - bytes, SEGMENT_BYTES - patch->offset));
    *at = bytes + patch->size;
    return bytes;
}

static void count_entry(void *count, const struct entry *entry) {
    (void)entry;
    ++*(size_t *)count;
}

static void check_batch(const struct batch *batch) {
    struct encoder encoder = {0};
    ARRAY_EACH (item, batch->items) {
        /* A present may lie in the future, since a program can give it any time. */
        if (item->entry.time_ns < 0 || item->entry.time_ns > TIME_MAX ||
            (item->entry.type == ENTRY_EVENT && item->entry.event.start_ns > item->entry.event.end_ns))
            abort();
        encoder_add(&encoder, &item->entry);
    }
    size_t lines = 0;
    ARRAY_EACH (series, batch->lines) {
        EACH_HELD_LINE (line, series) {
            struct entry entry;
            unpack_line(series, line, &entry);
            encoder_add(&encoder, &entry);
        }
        lines += series->count;
    }
    ARRAY_EACH (series, batch->zones)
        for (size_t index = 0; index < series->count; index++)
            if (unpack_zone(series, index).start_ns < series->start_ns)
                abort();
    size_t count = 0;
    struct decoder decoder = {&encoder.catalog, count_entry, &count, .segment = 0};
    if (!decoder_add_chunk(&decoder, 0, encoder.chunk.items, encoder.chunk.count) ||
        count != batch->items.count + lines)
        abort();
    decoder_free(&decoder);
    encoder_free(&encoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static uint8_t *memory;
    static struct tick_clock clock;
    if (!memory)
        memory = allocate(SEGMENT_BYTES);
    isolated = true;
    made_up_ns = SECOND * 86400 * 1000; /* later than the seeds' ticks */
    clock.kind = JD_CLOCK_MONOTONIC;
    clock.ns_per_tick = 1;
    clock.count = 0;
    tick_clock_add(&clock, (struct clock_anchor){1000, 1000});

    struct source_context context = {.clock = &clock, .options = {.long_pause_ns = MILLISECOND}};
    sink_start(&context.sink);
    void *rings = RING_SOURCE.start(&context);
    struct live_process *process = allocate(sizeof *process);
    *process = (struct live_process){
        1, 0, "input", {(struct jd_segment *)memory, SEGMENT_BYTES}, -1, .start_ns = 1000, .has_agent = true};
    struct patch patch;
    size_t drains = 0;
    for (const uint8_t *at = bytes, *from; (from = next_patch(&at, bytes + size, &patch));) {
        memcpy(memory + patch.offset, from, patch.size);
        if (!patch.size && drains++ < MOST_DRAINS)
            RING_SOURCE.poll_process(rings, process, &(struct poll_time){.now_ns = monotonic_ns()});
    }
    RING_SOURCE.poll_process(rings, process, &(struct poll_time){monotonic_ns(), .last = true});
    RING_SOURCE.end_process(rings, process);
    struct batch *batch = sink_take_batch(&context.sink, made_up_ns);
    struct code_jobs *jobs = code_jobs_new();
    code_jobs_run(jobs, batch);
    check_batch(batch);
    batch_free(batch);

    /* Much faster than clearing it all. The reader's own writes are hints that it never reads. */
    for (const uint8_t *at = bytes; next_patch(&at, bytes + size, &patch);)
        memset(memory + patch.offset, 0, patch.size);
    code_jobs_free(jobs);
    process_free(process);
    RING_SOURCE.stop(rings);
    sink_free(&context.sink);
    socket_pairs_free(&context.socket_pairs);
    isolated = false;
    return 0;
}
