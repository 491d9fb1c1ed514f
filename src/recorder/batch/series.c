#include "recorder/batch/series.h"

void series_finish(struct series_builder *builder, series_array *finished, struct arena *arena) {
    if (!builder->series.count)
        return;
    builder->series.items = arena_copy(arena, builder->words, builder->series.size);
    ARRAY_PUSH(*finished, builder->series);
    builder->series = (struct series){0};
}

void series_begin(struct series_builder *builder, uint32_t process, uint32_t thread, int64_t time_ns) {
    builder->series = (struct series){process, thread, .base_ns = time_ns, .start_ns = time_ns, .end_ns = time_ns};
}

struct event unpack_zone(const struct series *series, size_t index) {
    const struct held_zone *zone = (const struct held_zone *)series->items + index;
    int64_t end_ns = series->base_ns + zone->end_ns;
    return (struct event){end_ns - zone->length_ns, end_ns,     series->process,
                          series->thread,           EVENT_ZONE, .zone_depth = zone->depth,
                          .text = zone->name};
}
