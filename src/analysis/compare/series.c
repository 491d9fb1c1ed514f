#include "analysis/compare/series.h"

#include "base/units.h"

enum { FIRST_BLOCK_FRAMES = 16 };

uint64_t series_block_frames(const struct series *series) {
    return (uint64_t)FIRST_BLOCK_FRAMES << series->doublings;
}

static void merge(struct block *into, const struct block *from) {
    into->timed_frames += from->timed_frames;
    into->late_frames += from->late_frames;
    into->freezes += from->freezes;
    into->rest_ns += from->rest_ns;
    into->lost_s += from->lost_s;
    into->lost_squares += from->lost_squares;
    distribution_merge(&into->intervals, &from->intervals);
}

static void join_neighbours(struct series *series) {
    struct block *blocks = series->blocks.items;
    series->blocks.count /= 2;
    for (size_t index = 0; index < series->blocks.count; index++) {
        blocks[index] = blocks[2 * index];
        merge(&blocks[index], &blocks[2 * index + 1]);
        distribution_free(&blocks[2 * index + 1].intervals);
    }
    series->doublings++;
}

void series_add(struct series *series, const struct frame *frame) {
    if (frame->class == FRAME_STATIC || frame->class == FRAME_LOST || frame->class == FRAME_HANDOVER)
        return;
    if (!series->blocks.count || ARRAY_LAST(series->blocks).intervals.count == series_block_frames(series)) {
        if (series->blocks.count == SERIES_MAX_BLOCKS)
            join_neighbours(series);
        ARRAY_PUSH(series->blocks, (struct block){0});
    }
    struct block *block = &ARRAY_LAST(series->blocks);
    block->timed_frames += frame->class >= FRAME_ON_TIME && frame->class <= FRAME_LATE;
    block->late_frames += frame->class == FRAME_LATE;
    block->freezes += counts_as_freeze(frame->class);
    if (frame->class != FRAME_UNTIMED) /* such a cycle follows a pause */
        block->rest_ns += frame->rest_ns;
    series->usual_ns = frame->expected_ns ? frame->expected_ns : series->usual_ns;
    if (frame_is_hitch(frame)) {
        double lost_s = to_seconds(max_ns(frame_interval_ns(frame) - series->usual_ns, 0));
        block->lost_s += lost_s;
        block->lost_squares += lost_s * lost_s;
    }
    distribution_add(&block->intervals, frame_interval_ns(frame));
}

void series_add_picture(struct series *series, const struct picture *picture) {
    if (picture->previous_stay_ns)
        series_add(series, &(struct frame){.present.time_ns = picture->previous_stay_ns,
                                           .class = picture->holdup.lost_ns ? FRAME_LATE : FRAME_ON_TIME});
}

struct block series_sum(const struct series *series) {
    struct block sum = {0};
    ARRAY_EACH (block, series->blocks)
        merge(&sum, block);
    return sum;
}

void series_free(struct series *series) {
    ARRAY_EACH (block, series->blocks)
        distribution_free(&block->intervals);
    ARRAY_FREE(series->blocks);
    series->doublings = 0;
}
