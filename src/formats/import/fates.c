/* A picture appears at its present's time plus the row's latency. Most logs also say how long the picture before
 * stayed. Where the two disagree, rows are missing in between, and nothing is claimed of that time. */
#include "formats/import/fates.h"

#include "base/units.h"

/* Cells are rounded, and the presents' times are their running sum. */
static const int64_t TOLERANCE_NS = MILLISECOND;
/* Without a latency, the first picture is put this long after its present, so that later ones may come sooner. */
static const int64_t ASSUMED_LATENCY_NS = 100 * MILLISECOND;

static int64_t add_times(int64_t a_ns, int64_t b_ns) {
    return min_ns(min_ns(a_ns, TIME_MAX) + min_ns(b_ns, TIME_MAX), TIME_MAX);
}

/* Returns when the picture appeared. */
static int64_t place_picture(const struct last_fate *last, const struct interval_row *row, bool by_display,
                             struct picture_entry *picture) {
    const struct row_fate *fate = &row->fate;
    int64_t stayed_ns = fate->gives_own_stay ? last->stay_ns : row->displayed_ns;
    int64_t expected_ns = last->is_known && stayed_ns ? add_times(last->shown_ns, stayed_ns) : 0;
    if (by_display) {
        picture->flags |= PICTURE_LATENCY_UNKNOWN;
        return picture->presented_ns;
    }
    if (!fate->latency_ns) {
        bool follows = expected_ns && expected_ns >= picture->presented_ns;
        picture->flags |= PICTURE_LATENCY_UNKNOWN;
        if (last->is_known && !follows)
            picture->flags |= PICTURE_AFTER_LOSS;
        return follows ? expected_ns : add_times(picture->presented_ns, ASSUMED_LATENCY_NS);
    }
    int64_t shown_ns = add_times(picture->presented_ns, fate->latency_ns);
    if (expected_ns && llabs(shown_ns - expected_ns) > TOLERANCE_NS)
        picture->flags |= PICTURE_AFTER_LOSS;
    if (fate->has_gpu_end && fate->gpu_end_ns > fate->latency_ns / 2)
        picture->flags |= PICTURE_AWAITED_GPU;
    else if (fate->has_gpu_end)
        picture->flags |= PICTURE_WAS_READY;
    return shown_ns;
}

void fates_add(struct import *import, struct log_stream *stream, const struct interval_row *row, int64_t present_ns,
               bool by_display) {
    struct last_fate *last = &stream->last_fate;
    const struct row_fate *fate = &row->fate;
    /* Some logs' intervals run from one call of Present to the next, and some from one return to the next. */
    int64_t wait_ns = clamp_ns(fate->ends_at_return ? row->wait_ns : last->wait_ns, 0, TIME_MAX);
    last->wait_ns = row->wait_ns;
    last->has_loss |= fate->kind == FATE_UNKNOWN || by_display != last->by_display;
    last->by_display = by_display;
    if (fate->kind == FATE_UNKNOWN)
        return;
    struct entry entry = {ENTRY_PICTURE,
                          .picture = {stream->id, present_ns, .flags = last->has_loss ? PICTURE_AFTER_LOSS : 0}};
    struct picture_entry *picture = &entry.picture;
    last->is_known &= !last->has_loss;
    last->has_loss = false;
    if (!by_display) {
        picture->presented_ns = fate->ends_at_return ? max_ns(present_ns - wait_ns, 0) : present_ns;
        picture->frame_ns = clamp_ns(row->interval_ns - wait_ns, 0, picture->presented_ns);
    }
    if (fate->kind == FATE_DROPPED) {
        picture->flags |= PICTURE_DISCARDED;
        entry.time_ns = picture->presented_ns;
    } else {
        entry.time_ns = last->shown_ns = place_picture(last, row, by_display, picture);
        last->stay_ns = row->displayed_ns;
        last->is_known = true;
    }
    import->on_entry(import->context, &entry);
}
