#include "recorder/retain/profiler.h"

#include <math.h>

#include "base/memory.h"
#include "base/units.h"

/* Threads are read one after another, so the newest moments of a batch are not all in it. */
static const int64_t STRAGGLERS_NS = 50 * MILLISECOND;
/* No verdict takes this long while its stream is alive. */
static const int64_t LONGEST_WAIT_NS = 10 * SECOND;
/* A user who asks for more samples than these is given more room for them. */
static const double USUAL_SAMPLE_HZ = 250;

enum { MAX_WAITING = 1 << 15, POOL_BYTES = 3 << 20 };

/* When one process had its profile running. */
struct regions {
    span_array spans;
    int64_t since_ns; /* 0 while it is stopped */
};

static void hold_sample(void *context, const struct timed_sample *timed) {
    struct profiler *profiler = context;
    ARRAY_PUSH(profiler->waiting, *timed);
    ARRAY_LAST(profiler->waiting).sample.stack = stack_pool_hold(&profiler->pool, timed->sample.stack);
}

void profiler_start(struct profiler *profiler, struct chunk_writer *writer, const struct entry *run, bool keep_all) {
    profiler->accounting = (struct time_accounting){&profiler->pool, hold_sample, .context = profiler};
    profiler->now_ns = run->time_ns;
    slices_start(&profiler->slices, writer, &profiler->pool, run->time_ns,
                 keep_all ? 0 : fmax(1, run->run.sample_hz / USUAL_SAMPLE_HZ));
}

static void extend_region(struct profiler *profiler, struct regions *regions, int64_t time_ns) {
    if (!regions->since_ns)
        return;
    spans_add(&regions->spans, regions->since_ns, time_ns);
    spans_add(&profiler->all_regions, regions->since_ns, time_ns);
}

static void take_region(struct profiler *profiler, uint32_t process, bool running, int64_t time_ns) {
    struct regions *regions = map_get_pointer(&profiler->regions, process);
    if (!regions) {
        regions = allocate(sizeof *regions);
        map_put_pointer(&profiler->regions, process, regions);
    }
    extend_region(profiler, regions, time_ns);
    regions->since_ns = running ? time_ns : 0;
    profiler->slices.current.head.has_regions |= running;
}

static int by_time(const void *a, const void *b) {
    return COMPARE(((const struct entry *)a)->time_ns, ((const struct entry *)b)->time_ns);
}

void profiler_add_batch(struct profiler *profiler, const struct batch *batch) {
    ARRAY(struct entry) changes = {0}; /* one thread may start what another stops */
    profiler->now_ns = max_ns(profiler->now_ns, batch->time_ns);
    ARRAY_EACH (item, batch->items)
        if (item->entry.type == ENTRY_PROFILE || item->entry.type == ENTRY_PROCESS_END)
            ARRAY_PUSH(changes, item->entry);
    ARRAY_SORT(changes, by_time);
    ARRAY_EACH (change, changes) {
        if (change->type == ENTRY_PROFILE) {
            take_region(profiler, change->profile.process, change->profile.running, change->time_ns);
        } else if (map_get(&profiler->regions, change->process.id)) {
            take_region(profiler, change->process.id, false, change->time_ns);
            ARRAY_PUSH(profiler->ended_processes, *change);
        }
    }
    ARRAY_FREE(changes);
    time_accounting_add(&profiler->accounting, batch);
}

void profiler_add_hang(struct profiler *profiler, int64_t start_ns, int64_t end_ns) {
    spans_add(&profiler->hitches, start_ns, end_ns);
    spans_add(&profiler->timed, start_ns, end_ns);
}

void profiler_add_frame(struct profiler *profiler, uint32_t process, const struct frame *frame) {
    if (frame->class < FRAME_ON_TIME)
        return;
    int64_t end_ns = frame->present.time_ns;
    bool is_hitch = frame_is_hitch(frame);
    spans_add(&profiler->timed, frame->start_ns, end_ns);
    if (is_hitch)
        spans_add(&profiler->hitches, frame->start_ns, end_ns);
    ARRAY_PUSH(
        profiler->waiting,
        (struct timed_sample){{.during = is_hitch ? DURING_HITCH : DURING_ON_TIME}, frame->start_ns, end_ns, process});
}

/* How much of the weighted sample's time the spans cover, from 0 to 1. */
static double share_in(const span_array *spans, const struct timed_sample *timed) {
    int64_t start_ns = min_ns(timed->start_ns, timed->end_ns - 1);
    return (double)spans_overlap_ns(spans, start_ns, timed->end_ns) / (double)(timed->end_ns - start_ns);
}

static void count_frame(struct slice_frames *frames, enum during during) {
    ++*(during == DURING_HITCH ? &frames->hitches : &frames->on_time);
}

/* Takes up to `ns` off what is left of a weighted sample. Its samples go with the first part that is taken. */
static void attribute_part(struct profile_table *table, struct weighted_sample *left, double ns, enum during during,
                           bool in_region) {
    struct weighted_sample part = *left;
    part.ns = min_ns(llround(ns), left->ns);
    part.during = (uint8_t)during;
    part.in_region = in_region;
    if (part.ns <= 0)
        return;
    profile_table_add(table, &part);
    left->ns -= part.ns;
    left->samples = 0;
}

/* A wait may span frames of several kinds, and is shared among them. */
static void attribute(struct profiler *profiler, const struct timed_sample *timed) {
    struct slice *slice = &profiler->slices.current;
    const struct regions *regions = map_get_pointer(&profiler->regions, timed->process);
    double in_regions = regions ? share_in(&regions->spans, timed) : 0;
    struct weighted_sample left = timed->sample;
    if (!left.profiled_thread) {
        count_frame(&slice->head.frames, left.during);
        if (in_regions > 0)
            count_frame(&slice->head.region_frames, left.during);
        return;
    }
    double late = share_in(&profiler->hitches, timed);
    double judged = fmax(late, share_in(&profiler->timed, timed));
    const double shares[DURINGS] = {
        [DURING_OTHER] = 1 - judged, [DURING_ON_TIME] = judged - late, [DURING_HITCH] = late};
    for (enum during during = DURINGS; during--;) {
        double ns = (double)timed->sample.ns * shares[during];
        attribute_part(&slice->table, &left, ns * in_regions, during, true);
        attribute_part(&slice->table, &left, ns * (1 - in_regions), during, false);
    }
    stack_pool_release(&profiler->pool, left.stack);
}

static void attribute_until(struct profiler *profiler, int64_t time_ns) {
    MAP_EACH (entry, profiler->regions)
        extend_region(profiler, map_entry_pointer(entry), min_ns(time_ns, profiler->now_ns));
    size_t kept = 0;
    ARRAY_EACH (timed, profiler->waiting) {
        if (timed->end_ns <= time_ns)
            attribute(profiler, timed);
        else
            profiler->waiting.items[kept++] = *timed;
    }
    profiler->waiting.count = kept;
    slices_limit_memory(&profiler->slices, false);
}

static void time_regions(struct profiler *profiler, int64_t end_ns) {
    struct slice_entry *head = &profiler->slices.current.head;
    head->regions_ns = spans_overlap_ns(&profiler->all_regions, head->start_ns, end_ns);
}

static void forget_regions(struct profiler *profiler, uint32_t process) {
    struct regions *regions = map_get_pointer(&profiler->regions, process);
    if (regions)
        ARRAY_FREE(regions->spans);
    free(regions);
    map_put(&profiler->regions, process, 0);
}

void profiler_settle(struct profiler *profiler, int64_t time_ns) {
    struct slices *slices = &profiler->slices;
    time_ns = clamp_ns(time_ns, profiler->now_ns - LONGEST_WAIT_NS, profiler->now_ns - STRAGGLERS_NS);
    while (slices->current.end_ns <= time_ns) {
        attribute_until(profiler, slices->current.end_ns);
        time_regions(profiler, slices->current.end_ns);
        slices_advance(slices);
        chunk_writer_rotate_segment(slices->writer);
    }
    attribute_until(profiler, time_ns);
    while (profiler->ended_processes.count && profiler->ended_processes.items[0].time_ns + SECOND < time_ns) {
        forget_regions(profiler, profiler->ended_processes.items[0].process.id);
        ARRAY_REMOVE(profiler->ended_processes, 0, 1);
    }

    /* Past its memory, the profile is first made coarser, and then stops waiting for verdicts. */
    if (profiler->pool.bytes > POOL_BYTES)
        slices_limit_memory(slices, true);
    while (time_ns < profiler->now_ns && (profiler->pool.bytes > POOL_BYTES || profiler->waiting.count > MAX_WAITING)) {
        time_ns += (profiler->now_ns - time_ns + 1) / 2;
        attribute_until(profiler, time_ns);
        if (profiler->pool.bytes > POOL_BYTES)
            slices_limit_memory(slices, true);
    }
}

void profiler_finish(struct profiler *profiler) {
    time_accounting_finish(&profiler->accounting);
    profiler_settle(profiler, TIME_MAX);
    attribute_until(profiler, TIME_MAX);
    time_regions(profiler, profiler->now_ns);
    slices_finish(&profiler->slices, profiler->now_ns);
}

void profiler_free(struct profiler *profiler) {
    time_accounting_free(&profiler->accounting);
    slices_free(&profiler->slices);
    while (profiler->regions.count)
        forget_regions(profiler, (uint32_t)map_next(&profiler->regions, NULL)->key);
    map_free(&profiler->regions);
    ARRAY_FREE(profiler->waiting);
    ARRAY_FREE(profiler->hitches);
    ARRAY_FREE(profiler->timed);
    ARRAY_FREE(profiler->all_regions);
    ARRAY_FREE(profiler->ended_processes);
    stack_pool_free(&profiler->pool);
}
