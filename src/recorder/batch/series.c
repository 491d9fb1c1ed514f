#include "recorder/batch/series.h"

void draft_finish(struct draft *draft, series_array *finished, struct arena *arena) {
    if (!draft->series.count)
        return;
    draft->series.items = arena_copy(arena, draft->words, draft->series.size);
    ARRAY_PUSH(*finished, draft->series);
    draft->series = (struct series){0};
}

void draft_begin(struct draft *draft, uint32_t process, uint32_t thread, int64_t time_ns) {
    draft->series = (struct series){process, thread, .base_ns = time_ns, .start_ns = time_ns, .end_ns = time_ns};
}

struct event unpack_zone(const struct series *series, size_t index) {
    const struct held_zone *zone = (const struct held_zone *)series->items + index;
    int64_t end_ns = series->base_ns + zone->end_ns;
    return (struct event){end_ns - zone->length_ns, end_ns,     series->process,
                          series->thread,           EVENT_ZONE, .zone_depth = zone->depth,
                          .text = zone->name};
}
