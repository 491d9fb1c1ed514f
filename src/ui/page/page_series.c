#include "ui/page/page_series.h"

#include "base/units.h"
#include "base/varint.h"

void push_varint(byte_array *bytes, uint64_t value) {
    ARRAY_RESERVE(*bytes, bytes->count + VARINT_MAX_BYTES);
    bytes->count = (size_t)(put_varint(bytes->items + bytes->count, value) - bytes->items);
}

int64_t nearest_us(int64_t ns) {
    return (ns + (ns < 0 ? -MICROSECOND : MICROSECOND) / 2) / MICROSECOND;
}

/* Each number is stored as its step from that of the point before. */
static void push_point(struct page_series *series, const int64_t *numbers, size_t count) {
    for (size_t index = 0; index < count; index++) {
        push_varint(&series->bytes, zigzag_encode(numbers[index] - series->last[index]));
        series->last[index] = numbers[index];
    }
    series->count++;
}

#define PUSH_POINT(series, ...) \
    push_point(series, (const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

uint32_t page_series_stream_of(const struct entry *entry) {
    switch (entry->type) {
    case ENTRY_GPU_FRAME:
        return entry->gpu_frame.stream;
    case ENTRY_PICTURE:
        return entry->picture.stream;
    case ENTRY_XRUN:
        return entry->sound.stream;
    default:
        return 0;
    }
}

void page_series_add_entry(struct page_series all[SERIES_KINDS], const struct entry *entry) {
    /* The page rounds each frame's ends, so a time at one must be moved inside. */
    const int64_t margin_us = 5;
    int64_t time_us = nearest_us(entry->time_ns);
    if (entry->type == ENTRY_GPU_FRAME) {
        PUSH_POINT(&all[SERIES_GPU], time_us - margin_us, nearest_us(entry->gpu_frame.busy_ns));
    } else if (entry->type == ENTRY_XRUN) {
        PUSH_POINT(&all[SERIES_XRUNS], time_us);
    } else if (entry->type == ENTRY_PICTURE) {
        int64_t presented_us = nearest_us(entry->picture.presented_ns);
        int64_t back_us = max_ns(nearest_us(entry->picture.frame_ns) / 2, margin_us);
        PUSH_POINT(&all[SERIES_PICTURES], presented_us - back_us, back_us, time_us - presented_us,
                   entry->picture.flags);
    }
}

void page_series_add_frame(struct page_series all[SERIES_KINDS], uint64_t index, const struct frame *frame) {
    const struct present *present = &frame->present;
    const struct cycle *cycle = &present->cycle;
    if (present->due_ns)
        PUSH_POINT(&all[SERIES_VIDEO], (int64_t)index, nearest_us(present->time_ns - present->due_ns),
                   present->dropped);
    if (cycle->period_ns)
        PUSH_POINT(&all[SERIES_CYCLES], (int64_t)index, nearest_us(present->time_ns - frame->start_ns),
                   cycle->flags & JD_CYCLE_HAS_DUE_TIME ? nearest_us(cycle->wake_ns) : -1, nearest_us(cycle->work_ns),
                   nearest_us(cycle->slack_ns), frame->is_catching_up);
}

void page_series_clear(struct page_series all[SERIES_KINDS]) {
    for (struct page_series *series = all; series < all + SERIES_KINDS; series++) {
        ARRAY_FREE(series->bytes);
        *series = (struct page_series){0};
    }
}
