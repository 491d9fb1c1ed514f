#include "record/keep/profiler.h"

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
struct stretches {
    span_array spans;
    int64_t since_ns; /* 0 while it is stopped */
};

static void hold_expense(void *context, const struct dated_expense *dated) {
    struct profiler *profiler = context;
    ARRAY_PUSH(profiler->waiting, *dated);
    ARRAY_LAST(profiler->waiting).expense.stack = stack_pool_hold(&profiler->pool, dated->expense.stack);
}

void profiler_start(struct profiler *profiler, struct scribe *scribe, const struct entry *run, bool keep_all) {
    profiler->payroll = (struct payroll){&profiler->pool, hold_expense, .context = profiler};
    profiler->now_ns = run->time_ns;
    slices_start(&profiler->slices, scribe, &profiler->pool, run->time_ns,
                 keep_all ? 0 : fmax(1, run->run.sample_hz / USUAL_SAMPLE_HZ));
}

static void extend_stretch(struct profiler *profiler, struct stretches *stretches, int64_t time_ns) {
    if (!stretches->since_ns)
        return;
    spans_add(&stretches->spans, stretches->since_ns, time_ns);
    spans_add(&profiler->all_stretches, stretches->since_ns, time_ns);
}

static void take_stretch(struct profiler *profiler, uint32_t image, bool running, int64_t time_ns) {
    struct stretches *stretches = map_get_pointer(&profiler->stretches, image);
    if (!stretches) {
        stretches = allocate(sizeof *stretches);
        map_put_pointer(&profiler->stretches, image, stretches);
    }
    extend_stretch(profiler, stretches, time_ns);
    stretches->since_ns = running ? time_ns : 0;
    profiler->slices.current.head.has_stretches |= running;
}

static int by_time(const void *a, const void *b) {
    return COMPARE(((const struct entry *)a)->time_ns, ((const struct entry *)b)->time_ns);
}

void profiler_add_batch(struct profiler *profiler, const struct batch *batch) {
    ARRAY(struct entry) changes = {0}; /* one thread may start what another stops */
    profiler->now_ns = max_ns(profiler->now_ns, batch->time_ns);
    ARRAY_EACH (item, batch->items)
        if (item->entry.type == ENTRY_PROFILE || item->entry.type == ENTRY_IMAGE_END)
            ARRAY_PUSH(changes, item->entry);
    ARRAY_SORT(changes, by_time);
    ARRAY_EACH (change, changes) {
        if (change->type == ENTRY_PROFILE) {
            take_stretch(profiler, change->profile.image, change->profile.running, change->time_ns);
        } else if (map_get(&profiler->stretches, change->image.id)) {
            take_stretch(profiler, change->image.id, false, change->time_ns);
            ARRAY_PUSH(profiler->ended_images, *change);
        }
    }
    ARRAY_FREE(changes);
    payroll_add(&profiler->payroll, batch);
}

void profiler_add_hang(struct profiler *profiler, int64_t start_ns, int64_t end_ns) {
    spans_add(&profiler->hitches, start_ns, end_ns);
    spans_add(&profiler->timed, start_ns, end_ns);
}

void profiler_add_frame(struct profiler *profiler, uint32_t image, const struct frame *frame) {
    if (frame->class < FRAME_ON_TIME)
        return;
    int64_t end_ns = frame->present.time_ns;
    bool is_hitch = frame_is_hitch(frame);
    spans_add(&profiler->timed, frame->start_ns, end_ns);
    if (is_hitch)
        spans_add(&profiler->hitches, frame->start_ns, end_ns);
    ARRAY_PUSH(
        profiler->waiting,
        (struct dated_expense){{.during = is_hitch ? DURING_HITCH : DURING_ON_TIME}, frame->start_ns, end_ns, image});
}

/* How much of the expense's time the spans cover, from 0 to 1. */
static double share_in(const span_array *spans, const struct dated_expense *dated) {
    int64_t start_ns = min_ns(dated->start_ns, dated->end_ns - 1);
    return (double)spans_overlap_ns(spans, start_ns, dated->end_ns) / (double)(dated->end_ns - start_ns);
}

static void count_frame(struct slice_frames *frames, enum during during) {
    ++*(during == DURING_HITCH ? &frames->hitches : &frames->on_time);
}

/* Takes up to `ns` off what is left of an expense. Its samples go with the first part that is taken. */
static void book_part(struct spending *spending, struct expense *left, double ns, enum during during, bool in_stretch) {
    struct expense part = *left;
    part.ns = min_ns(llround(ns), left->ns);
    part.during = (uint8_t)during;
    part.in_stretch = in_stretch;
    if (part.ns <= 0)
        return;
    spending_add(spending, &part);
    left->ns -= part.ns;
    left->samples = 0;
}

/* A wait may span frames of several kinds, and is shared among them. */
static void book(struct profiler *profiler, const struct dated_expense *dated) {
    struct slice *slice = &profiler->slices.current;
    const struct stretches *stretches = map_get_pointer(&profiler->stretches, dated->image);
    double stretched = stretches ? share_in(&stretches->spans, dated) : 0;
    struct expense left = dated->expense;
    if (!left.spender) {
        count_frame(&slice->head.frames, left.during);
        if (stretched > 0)
            count_frame(&slice->head.stretch_frames, left.during);
        return;
    }
    double late = share_in(&profiler->hitches, dated);
    double timed = fmax(late, share_in(&profiler->timed, dated));
    const double shares[DURINGS] = {[DURING_OTHER] = 1 - timed, [DURING_ON_TIME] = timed - late, [DURING_HITCH] = late};
    for (enum during during = DURINGS; during--;) {
        double ns = (double)dated->expense.ns * shares[during];
        book_part(&slice->spending, &left, ns * stretched, during, true);
        book_part(&slice->spending, &left, ns * (1 - stretched), during, false);
    }
    stack_pool_release(&profiler->pool, left.stack);
}

static void book_until(struct profiler *profiler, int64_t time_ns) {
    MAP_EACH (entry, profiler->stretches)
        extend_stretch(profiler, map_entry_pointer(entry), min_ns(time_ns, profiler->now_ns));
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

static void time_stretches(struct profiler *profiler, int64_t end_ns) {
    struct slice_entry *head = &profiler->slices.current.head;
    head->stretches_ns = spans_overlap_ns(&profiler->all_stretches, head->start_ns, end_ns);
}

static void forget_stretches(struct profiler *profiler, uint32_t image) {
    struct stretches *stretches = map_get_pointer(&profiler->stretches, image);
    if (stretches)
        ARRAY_FREE(stretches->spans);
    free(stretches);
    map_put(&profiler->stretches, image, 0);
}

void profiler_settle(struct profiler *profiler, int64_t time_ns) {
    struct slices *slices = &profiler->slices;
    time_ns = clamp_ns(time_ns, profiler->now_ns - LONGEST_WAIT_NS, profiler->now_ns - STRAGGLERS_NS);
    while (slices->current.end_ns <= time_ns) {
        book_until(profiler, slices->current.end_ns);
        time_stretches(profiler, slices->current.end_ns);
        slices_advance(slices);
        scribe_turn_page(slices->scribe);
    }
    book_until(profiler, time_ns);
    while (profiler->ended_images.count && profiler->ended_images.items[0].time_ns + SECOND < time_ns) {
        forget_stretches(profiler, profiler->ended_images.items[0].image.id);
        ARRAY_REMOVE(profiler->ended_images, 0, 1);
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
    payroll_finish(&profiler->payroll);
    profiler_settle(profiler, TIME_MAX);
    book_until(profiler, TIME_MAX);
    time_stretches(profiler, profiler->now_ns);
    slices_finish(&profiler->slices, profiler->now_ns);
}

void profiler_free(struct profiler *profiler) {
    payroll_free(&profiler->payroll);
    slices_free(&profiler->slices);
    while (profiler->stretches.count)
        forget_stretches(profiler, (uint32_t)map_next(&profiler->stretches, NULL)->key);
    map_free(&profiler->stretches);
    ARRAY_FREE(profiler->waiting);
    ARRAY_FREE(profiler->hitches);
    ARRAY_FREE(profiler->timed);
    ARRAY_FREE(profiler->all_stretches);
    ARRAY_FREE(profiler->ended_images);
    stack_pool_free(&profiler->pool);
}
