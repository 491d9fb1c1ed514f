#include "recorder/sources/rings/zones.h"

#include "base/units.h"

static uint32_t timed_count(const struct slot_state *slot) {
    return slot->zone_count < MAX_OPEN_ZONES ? slot->zone_count : MAX_OPEN_ZONES;
}

static uint32_t row_of(struct reader *reader, uint32_t site) {
    struct known_zone *known = &reader->known_zones[site / 8 % KNOWN_ZONES];
    if (known->site != site || !site) {
        const struct zone_times *row =
            zone_table_row(&reader->source->zones, process_site_name(reader->process, reader->sink, site));
        *known = (struct known_zone){site, (uint32_t)(row - reader->source->zones.rows.items)};
    }
    return known->row;
}

/* Whether one of the outermost `depth` zones has this row. */
static bool is_open(const struct slot_state *slot, uint32_t depth, uint32_t row) {
    for (uint32_t outer = 0; outer < depth; outer++)
        if (slot->zones[outer].row == row)
            return true;
    return false;
}

static inline void close_from(struct reader *reader, struct slot_state *slot, uint32_t depth, int64_t time_ns) {
    for (uint32_t open = timed_count(slot); open-- > depth;) {
        const struct open_zone *zone = &slot->zones[open];
        int64_t ns = max_ns(time_ns - zone->start_ns, 0);
        zone_times_add(
            &reader->source->zones.rows.items[zone->row],
            &(struct zone_times){NULL, 1, is_open(slot, open, zone->row) ? 0 : ns, max_ns(ns - zone->inner_ns, 0), ns});
        if (open)
            slot->zones[open - 1].inner_ns = min_ns(slot->zones[open - 1].inner_ns + ns, TIME_MAX);
    }
    slot->zone_count = depth;
}

static inline void add_zone(struct reader *reader, const struct slot_state *slot, uint32_t depth, int64_t end_ns) {
    const struct open_zone *zone = &slot->zones[depth];
    int64_t start_ns = min_ns(zone->start_ns, end_ns);
    uint32_t thread = slot->writers[JD_RING_PROGRAM];
    const char *name = reader->source->zones.rows.items[zone->row].name;
    if (reader->sink->shedding || (end_ns - start_ns) >> HELD_LENGTH_BITS) {
        sink_add_event(reader->sink, &(struct event){start_ns, end_ns, reader->process->id, thread, EVENT_ZONE,
                                                     .zone_depth = depth, .text = name});
        return;
    }
    struct series_builder *builder = &reader->sink->zones;
    if (!series_can_take(builder, reader->process->id, thread, end_ns, sizeof(struct held_zone))) {
        series_finish(builder, &reader->sink->batch->zones, &reader->sink->batch->arena);
        series_begin(builder, reader->process->id, thread, end_ns);
    }
    *(struct held_zone *)series_add(builder, start_ns, end_ns, sizeof(struct held_zone)) =
        (struct held_zone){name, (uint32_t)(end_ns - builder->series.base_ns),
                           (uint32_t)(end_ns - start_ns) % (1u << HELD_LENGTH_BITS), depth % MAX_OPEN_ZONES};
}

static void begin(struct reader *reader, struct slot_state *slot, uint32_t site, int64_t time_ns) {
    uint32_t row = row_of(reader, site);
    if (slot->zone_count < MAX_OPEN_ZONES)
        slot->zones[slot->zone_count] = (struct open_zone){site, row, time_ns, 0};
    else
        reader->source->zones.rows.items[row].count++; /* too deep to be timed */
    slot->zone_count++;
}

/* Zones inside the one that ends were left by a longjmp. */
static void end(struct reader *reader, struct slot_state *slot, uint32_t site, int64_t time_ns) {
    if (slot->zone_count > MAX_OPEN_ZONES) {
        slot->zone_count--;
        return;
    }
    for (uint32_t depth = slot->zone_count; depth--;) {
        if (slot->zones[depth].site == site) {
            add_zone(reader, slot, depth, time_ns);
            close_from(reader, slot, depth, time_ns);
            return;
        }
    }
}

static bool is_leaf(const struct jd_record *pair) {
    const uint32_t size = sizeof *pair;
    return pair[0].type_and_size == (JD_RECORD_ZONE_BEGIN | size << 16) &&
           pair[1].type_and_size == (JD_RECORD_ZONE_END | size << 16) && pair[0].word == pair[1].word;
}

/* Most zones have none inside them. This fast path takes a run of such leaves without pushing each on the slot's
 * stack, and returns the first record that needs the general path. */
static const struct jd_record *take_leaves(struct reader *reader, struct slot_state *slot, const struct tick_span span,
                                           const struct jd_record *pair, const struct jd_record *after) {
    struct series *series = &reader->sink->zones.series;
    const uint32_t depth = slot->zone_count;
    const int64_t base_ns = series->base_ns;
    if (depth >= MAX_OPEN_ZONES || reader->sink->shedding ||
        !series_can_take(&reader->sink->zones, reader->process->id, slot->writers[JD_RING_PROGRAM], base_ns, 0))
        return pair;
    struct held_zone *first = (struct held_zone *)reader->sink->zones.words + series->count;
    struct held_zone *held = first;
    const struct held_zone *room_end = first + (SERIES_BYTES - series->size) / sizeof *held;
    struct zone_times *rows = reader->source->zones.rows.items;
    int64_t last_ns = series->end_ns;
    int64_t inner_ns = 0;
    for (; after - pair >= 2 && held < room_end && is_leaf(pair); pair += 2) {
        const struct known_zone *known = &reader->known_zones[pair->word / 8 % KNOWN_ZONES];
        if (!pair->word || known->site != pair->word || !tick_span_holds(&span, pair[0].ticks) ||
            !tick_span_holds(&span, pair[1].ticks))
            break;
        int64_t start_ns = tick_span_convert(&span, pair[0].ticks);
        int64_t end_ns = tick_span_convert(&span, pair[1].ticks);
        int64_t ns = end_ns - start_ns;
        if (start_ns < last_ns || (uint64_t)ns >> HELD_LENGTH_BITS || end_ns - base_ns > UINT32_MAX)
            break;
        struct zone_times *row = &rows[known->row];
        zone_times_add(row, &(struct zone_times){NULL, 1, is_open(slot, depth, known->row) ? 0 : ns, ns, ns});
        *held++ = (struct held_zone){row->name, (uint32_t)(end_ns - base_ns), (uint32_t)ns % (1u << HELD_LENGTH_BITS),
                                     depth % MAX_OPEN_ZONES};
        last_ns = end_ns;
        inner_ns += ns;
    }
    series->end_ns = last_ns;
    series->count += (size_t)(held - first);
    series->size = series->count * sizeof *held;
    if (depth)
        slot->zones[depth - 1].inner_ns = min_ns(slot->zones[depth - 1].inner_ns + inner_ns, TIME_MAX);
    return pair;
}

size_t zones_take(struct reader *reader, const struct copied_block *block, size_t offset) {
    const uint32_t size = sizeof(struct jd_record);
    const struct jd_record *first =
        (const void *)((const char *)reader->source->buffer.words.items + block->offset + offset);
    const struct jd_record *after = first + (block->size - offset) / size;
    const struct jd_record *record = first;
    struct slot_state *slot = reader->slots.items[block->slot];
    for (struct tick_span span = {0}; record < after; record++) {
        if (span.ticks && after - record >= 2 && is_leaf(record))
            record = take_leaves(reader, slot, span, record, after);
        bool begins = record < after && record->type_and_size == (JD_RECORD_ZONE_BEGIN | size << 16);
        if (!begins && (record == after || record->type_and_size != (JD_RECORD_ZONE_END | size << 16)))
            break;
        int64_t time_ns = tick_span_to_ns(&span, reader->clock, record->ticks);
        if (time_ns < reader->process->start_ns)
            reader->sink->losses[LOSS_CORRUPT] += !reader->process->began_earlier;
        else if (begins)
            begin(reader, slot, record->word, time_ns);
        else
            end(reader, slot, record->word, time_ns);
    }
    reader->sink->cost.records += (size_t)(record - first);
    return offset + (size_t)(record - first) * size;
}

void zones_add_open(struct reader *reader, int64_t time_ns) {
    ARRAY_EACH (slot, reader->slots)
        for (uint32_t depth = timed_count(*slot); depth--;)
            add_zone(reader, *slot, depth, time_ns);
}

void zones_close_all(struct reader *reader, struct slot_state *slot, int64_t otherwise_ns) {
    close_from(reader, slot, 0, slot->ended_thread == slot->writers[JD_RING_PROGRAM] ? slot->ended_ns : otherwise_ns);
}

void zones_hand_over(struct ring_source *source, int64_t now_ns, bool last) {
    if (!last && now_ns - source->zones_handed_over_ns < SECOND)
        return;
    source->zones_handed_over_ns = now_ns;
    ARRAY_EACH (row, source->zones.rows) {
        if (row->count)
            sink_add_entry(&source->context->sink, &(struct entry){ENTRY_ZONE_TIMES, now_ns, .zone = *row});
        *row = (struct zone_times){.name = row->name};
    }
}
