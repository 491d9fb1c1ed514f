#include "analysis/frames/totals.h"

#include "base/units.h"

static const char OTHER_OPS[] = "other";

const char *const MEASURE_NAMES[MEASURES] = {"blit", "wait", "work", "interval"};

static int64_t add_times(int64_t a_ns, int64_t b_ns) {
    return min_ns(a_ns + b_ns, TIME_MAX);
}

static struct op_totals *find_op(struct totals *totals, const char *name) {
    /* Nearly always the names are from one pool, and no text need be read. */
    ARRAY_EACH (op, totals->ops)
        if (op->name == name)
            return op;
    ARRAY_EACH (op, totals->ops)
        if (strcmp(op->name, name) == 0)
            return op;
    return NULL;
}

static struct op_totals *entry_for_op(struct totals *totals, const char *name) {
    struct op_totals *op = find_op(totals, name);
    if (!op && totals->ops.count >= TOTALS_MAX_OPS) {
        name = OTHER_OPS;
        op = find_op(totals, name);
    }
    if (op)
        return op;
    ARRAY_PUSH(totals->ops, (struct op_totals){.name = name});
    return &ARRAY_LAST(totals->ops);
}

static void add_ops(struct totals *totals, const struct frame *frame) {
    bool frozen = frame->class == FRAME_FREEZE || frame->class == FRAME_HANDOVER;
    for (size_t i = 0; i < frame->present.op_count; i++) {
        struct op_totals *op = entry_for_op(totals, frame->present.ops[i].name);
        op->frames += !frozen && frame->class != FRAME_UNTIMED;
        op->late_frames += frame->class == FRAME_LATE;
        op->freezes += frozen;
        op->bytes = add_bytes(op->bytes, frame->present.ops[i].bytes);
    }
}

int64_t frame_measure_ns(const struct frame *frame, enum measure measure) {
    switch (measure) {
    case MEASURE_BLIT:
        return frame->present.blit_ns;
    case MEASURE_WAIT:
        return frame->present.wait_ns;
    case MEASURE_WORK:
        if (frame->present.cycle.period_ns)
            return frame->present.cycle.work_ns;
        return max_ns(frame_interval_ns(frame) - frame->present.blit_ns - frame->present.wait_ns, 0);
    default:
        return frame->rest_ns + frame_interval_ns(frame);
    }
}

static void add_measures(struct totals *totals, const struct frame *frame) {
#pragma GCC unroll 4
    for (enum measure measure = 0; measure < MEASURES; measure++)
        distribution_add(&totals->distributions[measure], frame_measure_ns(frame, measure));
    distribution_keep_worst(&totals->distributions[MEASURE_INTERVAL], frame_measure_ns(frame, MEASURE_INTERVAL));
}

/* A present may wait for the next refresh, so a frame has one period's grace. But much over 40 ms shows against the
 * sound, however slow the stream is. */
static void add_video(struct totals *totals, const struct frame *frame) {
    static const int64_t MOST_GRACE_NS = 40 * MILLISECOND;
    const struct present *present = &frame->present;
    totals->dropped_frames += present->dropped;
    if (!present->due_ns)
        return;
    int64_t lateness_ns = max_ns(present->time_ns - present->due_ns, 0);
    int64_t grace_ns = frame->expected_ns ? min_ns(frame->expected_ns, MOST_GRACE_NS) : MOST_GRACE_NS;
    totals->due_frames++;
    totals->past_due_frames += lateness_ns > grace_ns;
    totals->lateness_ns = add_times(totals->lateness_ns, lateness_ns);
    totals->worst_lateness_ns = max_ns(totals->worst_lateness_ns, lateness_ns);
}

void totals_add(struct totals *totals, const struct frame *frame) {
    int64_t interval_ns = frame_measure_ns(frame, MEASURE_INTERVAL);
    if (frame->present.cycle.period_ns)
        cycle_totals_add(&totals->cycles, frame);
    totals->frames += 1 + (uint64_t)frame->present.lost;
    totals->lost_frames += frame->present.lost;
    totals->duration_ns = add_times(totals->duration_ns, interval_ns);
    add_video(totals, frame);
    if (frame->class != FRAME_STATIC && frame->class != FRAME_LOST && frame->class != FRAME_HANDOVER)
        add_measures(totals, frame);

    switch (frame->class) {
    case FRAME_STATIC:
        /* The present that resumes motion ends a static interval, but is not itself a static frame. */
        totals->static_frames += !frame->present.moving || frame->present.idle;
        return;
    case FRAME_LOST:
        return;
    case FRAME_GAP:
        totals->gaps++;
        return;
    case FRAME_HANDOVER:
        totals->handover_freezes++;
        break;
    case FRAME_FREEZE:
        totals->freezes++;
        totals->freeze_ns = add_times(totals->freeze_ns, interval_ns);
        totals->freeze_by[(interval_ns >= SECOND / 2) + (interval_ns >= SECOND) + (interval_ns >= 2 * SECOND)]++;
        break;
    case FRAME_UNTIMED:
        totals->moving_frames++;
        break;
    case FRAME_LATE:
        totals->late_frames++;
        totals->missed_refreshes += (uint64_t)frame->missed;
        totals->late_by[(frame->missed >= 2) + (frame->missed >= 3) + (frame->missed >= 6)]++;
        __attribute__((fallthrough));
    case FRAME_ON_TIME:
    case FRAME_EARLY:
        totals->moving_frames++;
        totals->timed_frames++;
        totals->early_frames += frame->class == FRAME_EARLY;
        if (frame->pacing == PACING_FIXED) {
            totals->steady_frames++;
            totals->steady_ns = add_times(totals->steady_ns, interval_ns);
            totals->steady_due_ns =
                add_times(totals->steady_due_ns, frame->present.cycle.period_ns ? interval_ns : frame->expected_ns);
        }
        break;
    }
    totals->worst_interval_ns = max_ns(totals->worst_interval_ns, interval_ns);
    if (frame->present.op_count)
        add_ops(totals, frame);
}

void totals_merge(struct totals *into, const struct totals *from) {
    into->frames += from->frames;
    into->duration_ns = add_times(into->duration_ns, from->duration_ns);
    into->lost_frames += from->lost_frames;
    into->static_frames += from->static_frames;
    into->moving_frames += from->moving_frames;
    into->timed_frames += from->timed_frames;
    into->late_frames += from->late_frames;
    into->missed_refreshes += from->missed_refreshes;
    into->early_frames += from->early_frames;
    into->freezes += from->freezes;
    into->freeze_ns = add_times(into->freeze_ns, from->freeze_ns);
    into->handover_freezes += from->handover_freezes;
    into->gaps += from->gaps;
    into->worst_interval_ns = max_ns(into->worst_interval_ns, from->worst_interval_ns);
    into->steady_frames += from->steady_frames;
    into->steady_ns = add_times(into->steady_ns, from->steady_ns);
    into->steady_due_ns = add_times(into->steady_due_ns, from->steady_due_ns);
    into->dropped_frames += from->dropped_frames;
    into->due_frames += from->due_frames;
    into->past_due_frames += from->past_due_frames;
    into->worst_lateness_ns = max_ns(into->worst_lateness_ns, from->worst_lateness_ns);
    into->lateness_ns = add_times(into->lateness_ns, from->lateness_ns);
    for (size_t i = 0; i < MEASURES; i++)
        distribution_merge(&into->distributions[i], &from->distributions[i]);
    distribution_merge(&into->gpu, &from->gpu);
    cycle_totals_merge(&into->cycles, &from->cycles);
    for (size_t i = 0; i < COUNT_OF(into->late_by); i++)
        into->late_by[i] += from->late_by[i];
    for (size_t i = 0; i < COUNT_OF(into->freeze_by); i++)
        into->freeze_by[i] += from->freeze_by[i];
    for (size_t i = 0; i < from->ops.count; i++) {
        const struct op_totals *source = &from->ops.items[i];
        struct op_totals *op = entry_for_op(into, source->name);
        op->frames += source->frames;
        op->late_frames += source->late_frames;
        op->freezes += source->freezes;
        op->bytes = add_bytes(op->bytes, source->bytes);
    }
}

void totals_free(struct totals *totals) {
    ARRAY_FREE(totals->ops);
    for (size_t i = 0; i < MEASURES; i++)
        distribution_free(&totals->distributions[i]);
    distribution_free(&totals->gpu);
    cycle_totals_free(&totals->cycles);
    *totals = (struct totals){0};
}
