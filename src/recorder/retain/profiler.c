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

static void hold_weighted_sample(void *context, const struct timed_sample *dated) {
    struct profiler *profiler = context;
    ARRAY_PUSH(profiler->waiting, *dated);
    ARRAY_LAST(profiler->waiting).weighted_sample.stack =
        stack_pool_hold(&profiler->pool, dated->weighted_sample.stack);
}

void profiler_start(struct profiler *profiler, struct chunk_writer *chunk_writer, const struct entry *run,
                    bool keep_all) {
    profiler->time_accounting = (struct time_accounting){&profiler->pool, hold_weighted_sample, .context = profiler};
    profiler->now_ns = run->time_ns;
    slices_start(&profiler->slices, chunk_writer, &profiler->pool, run->time_ns,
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
    time_accounting_add(&profiler->time_accounting, batch);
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
static double share_in(const span_array *spans, const struct timed_sample *dated) {
    int64_t start_ns = min_ns(dated->start_ns, dated->end_ns - 1);
    return (double)spans_overlap_ns(spans, start_ns, dated->end_ns) / (double)(dated->end_ns - start_ns);
}

static void count_frame(struct slice_frames *frames, enum during during) {
    ++*(during == DURING_HITCH ? &frames->hitches : &frames->on_time);
}

/* Takes up to `ns` off what is left of a weighted sample. Its samples go with the first part that is taken. */
static void book_part(struct profile_table *profile_table, struct weighted_sample *left, double ns, enum during during,
                      bool in_region) {
    struct weighted_sample part = *left;
    part.ns = min_ns(llround(ns), left->ns);
    part.during = (uint8_t)during;
    part.in_region = in_region;
    if (part.ns <= 0)
        return;
    profile_table_add(profile_table, &part);
    left->ns -= part.ns;
    left->samples = 0;
}

/* A wait may span frames of several kinds, and is shared among them. */
static void book(struct profiler *profiler, const struct timed_sample *dated) {
    struct slice *slice = &profiler->slices.current;
    const struct regions *regions = map_get_pointer(&profiler->regions, dated->process);
    double in_regions = regions ? share_in(&regions->spans, dated) : 0;
    struct weighted_sample left = dated->weighted_sample;
    if (!left.profiled_thread) {
        count_frame(&slice->head.frames, left.during);
        if (in_regions > 0)
            count_frame(&slice->head.region_frames, left.during);
        return;
    }
    double late = share_in(&profiler->hitches, dated);
    double timed = fmax(late, share_in(&profiler->timed, dated));
    const double shares[DURINGS] = {[DURING_OTHER] = 1 - timed, [DURING_ON_TIME] = timed - late, [DURING_HITCH] = late};
    for (enum during during = DURINGS; during--;) {
        double ns = (double)dated->weighted_sample.ns * shares[during];
        book_part(&slice->profile_table, &left, ns * in_regions, during, true);
        book_part(&slice->profile_table, &left, ns * (1 - in_regions), during, false);
    }
    stack_pool_release(&profiler->pool, left.stack);
}

static void book_until(struct profiler *profiler, int64_t time_ns) {
    MAP_EACH (entry, profiler->regions)
        extend_region(profiler, map_entry_pointer(entry), min_ns(time_ns, profiler->now_ns));
    size_t kept = 0;
    ARRAY_EACH (dated, profiler->waiting) {
        if (dated->end_ns <= time_ns)
            book(profiler, dated);
        else
            profiler->waiting.items[kept++] = *dated;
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
        book_until(profiler, slices->current.end_ns);
        time_regions(profiler, slices->current.end_ns);
        slices_advance(slices);
        chunk_writer_turn_page(slices->chunk_writer);
    }
    book_until(profiler, time_ns);
    while (profiler->ended_processes.count && profiler->ended_processes.items[0].time_ns + SECOND < time_ns) {
        forget_regions(profiler, profiler->ended_processes.items[0].process.id);
        ARRAY_REMOVE(profiler->ended_processes, 0, 1);
    }

    /* Past its memory, the profile is first made coarser, and then stops waiting for verdicts. */
    if (profiler->pool.bytes > POOL_BYTES)
        slices_limit_memory(slices, true);
    while (time_ns < profiler->now_ns && (profiler->pool.bytes > POOL_BYTES || profiler->waiting.count > MAX_WAITING)) {
        time_ns += (profiler->now_ns - time_ns + 1) / 2;
        book_until(profiler, time_ns);
        if (profiler->pool.bytes > POOL_BYTES)
            slices_limit_memory(slices, true);
    }
}

void profiler_finish(struct profiler *profiler) {
    time_accounting_finish(&profiler->time_accounting);
    profiler_settle(profiler, TIME_MAX);
    book_until(profiler, TIME_MAX);
    time_regions(profiler, profiler->now_ns);
    slices_finish(&profiler->slices, profiler->now_ns);
}

void profiler_free(struct profiler *profiler) {
    time_accounting_free(&profiler->time_accounting);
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
