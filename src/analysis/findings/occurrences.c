#include "analysis/findings/occurrences.h"

#include "analysis/frames/verdict.h"
#include "base/units.h"

enum { MAX_LATEST = 128, MAX_SAMPLE = 128 };

static void merge_sums(struct hitch_sum *sum, const struct hitch_sum *more) {
    if (!more->frames)
        return;
    if (!sum->frames || more->worst_ns > sum->worst_ns ||
        (more->worst_ns == sum->worst_ns && more->worst_frame < sum->worst_frame)) {
        sum->worst_ns = more->worst_ns;
        sum->worst_frame = more->worst_frame;
    }
    sum->first_ns = sum->frames ? min_ns(sum->first_ns, more->first_ns) : more->first_ns;
    sum->last_ns = max_ns(sum->last_ns, more->last_ns);
    sum->frames += more->frames;
    sum->lost_ns = min_ns(sum->lost_ns + more->lost_ns, TIME_MAX);
}

static int by_start(const void *a, const void *b) {
    return COMPARE(((const struct occurrence *)a)->start_ns, ((const struct occurrence *)b)->start_ns);
}

void occurrences_sort(occurrence_array *occurrences) {
    ARRAY_SORT(*occurrences, by_start);
}

static void add_to_sample(struct occurrences *occurrences, struct occurrence occurrence) {
    occurrence_array *sample = &occurrences->sample;
    if (occurrences->in_play++ % (UINT64_C(1) << occurrences->thinnings))
        return;
    if (sample->count == MAX_SAMPLE) {
        occurrences_sort(sample);
        sample->count /= 2;
        for (size_t index = 0; index < sample->count; index++)
            sample->items[index] = sample->items[2 * index];
        occurrences->thinnings++;
    }
    ARRAY_PUSH(*sample, occurrence);
}

/* An op that goes with nearly all of the hitches is among the first to be seen. */
static void count_op(struct occurrences *occurrences, const char *name) {
    for (struct op_count *op = occurrences->ops; op < occurrences->ops + MAX_COUNTED_OPS; op++) {
        if (!op->name || op->name == name) {
            *op = (struct op_count){name, op->hitches + 1};
            return;
        }
    }
}

void occurrences_add(struct occurrences *occurrences, struct occurrence occurrence, enum phase phase,
                     const struct op_names *ops) {
    if (phase == PHASE_PLAY) {
        if (occurrences->latest.count == MAX_LATEST) {
            occurrences_sort(&occurrences->latest);
            ARRAY_REMOVE(occurrences->latest, 0, MAX_LATEST / 2);
        }
        ARRAY_PUSH(occurrences->latest, occurrence);
        add_to_sample(occurrences, occurrence);
        for (size_t index = 0; index < MAX_FRAME_OPS && ops->names[index]; index++)
            count_op(occurrences, ops->names[index]);
    }
    merge_sums(&occurrences->sums[phase],
               &(struct hitch_sum){1 + occurrence.followers, occurrence.lost_ns, occurrence.lost_ns, occurrence.frame,
                                   occurrence.start_ns, occurrence.end_ns});
}

/* A cause that costs more in play than at the start is no loading, though it began then. Nor are the late frames of a
 * stream that never keeps up. */
void occurrences_sum_up(const struct occurrences *occurrences, struct group *group, const struct start_up *start_up) {
    const struct hitch_sum *early = &occurrences->sums[PHASE_START_UP];
    group->play = occurrences->sums[PHASE_PLAY];
    group->loading = occurrences->sums[PHASE_LEVEL_LOAD];
    bool is_loading = start_up->has_ended && early->lost_ns > group->play.lost_ns &&
                      (start_up->ran_smoothly || early->worst_ns >= FREEZE_NS);
    merge_sums(is_loading ? &group->loading : &group->play, early);
}

void occurrences_free(struct occurrences *occurrences) {
    ARRAY_FREE(occurrences->latest);
    ARRAY_FREE(occurrences->sample);
}
