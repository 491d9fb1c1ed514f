#include "analysis/meter.h"

const int64_t METER_BOUNDS_NS[METER_BOUNDS] = {
    2 * MILLISECOND,   5 * MILLISECOND,   7500 * MICROSECOND, 9 * MILLISECOND,  12 * MILLISECOND, 15 * MILLISECOND,
    18 * MILLISECOND,  22 * MILLISECOND,  30 * MILLISECOND,   36 * MILLISECOND, 45 * MILLISECOND, 60 * MILLISECOND,
    100 * MILLISECOND, 250 * MILLISECOND, 500 * MILLISECOND,  SECOND,           5 * SECOND};

const int64_t METER_WAKE_BOUNDS_NS[METER_WAKE_BOUNDS] = {10 * MICROSECOND,  25 * MICROSECOND,   50 * MICROSECOND,
                                                         100 * MICROSECOND, 250 * MICROSECOND,  500 * MICROSECOND,
                                                         MILLISECOND,       2500 * MICROSECOND, 10 * MILLISECOND};

static void add_cycle(struct metered_cycles *metered, const struct frame *frame) {
    const struct cycle *cycle = &frame->present.cycle;
    if (frame->class < FRAME_ON_TIME)
        return;
    metered->cycles++;
    metered->late_cycles += frame_is_hitch(frame);
    metered->work_ns = min_ns(metered->work_ns + cycle->work_ns, TIME_MAX);
    if (!frame_has_wake_latency(frame))
        return;
    size_t bucket = 0;
    while (bucket < METER_WAKE_BOUNDS && cycle->wake_ns > METER_WAKE_BOUNDS_NS[bucket])
        bucket++;
    metered->wake_buckets[bucket]++;
    metered->wake_ns = min_ns(metered->wake_ns + cycle->wake_ns, TIME_MAX);
}

/* The same frames as the report's percentiles cover. */
void meter_add_frame(struct meter *meter, const struct stream_report *stream, const struct frame *frame) {
    if (stream_has_cycles(stream))
        add_cycle(&meter->cycles[jd_stream_kind_of(stream->source)], frame);
    if (stream_is_beside_picture(stream) || frame->class == FRAME_STATIC || frame->class == FRAME_LOST ||
        frame->class == FRAME_HANDOVER)
        return;
    size_t bucket = 0;
    while (bucket < METER_BOUNDS && frame_interval_ns(frame) > METER_BOUNDS_NS[bucket])
        bucket++;
    meter->buckets[bucket]++;
    meter->total_ns = min_ns(meter->total_ns + frame_interval_ns(frame), TIME_MAX);
}

static struct metered_outsider *outsider_for(struct meter *meter, enum outsider_kind kind, const char *name) {
    ARRAY_EACH (known, meter->outsiders)
        if (known->kind == kind && !strcmp(known->name, name))
            return known;
    if (name[0] && meter->outsiders.count >= METER_MAX_OUTSIDERS)
        return outsider_for(meter, kind, "");
    ARRAY_PUSH(meter->outsiders, (struct metered_outsider){kind, name, 0});
    return &ARRAY_LAST(meter->outsiders);
}

void meter_add_cause(struct meter *meter, const struct stream_report *stream, const struct hitch *hitch,
                     const struct cause *cause) {
    enum kind kind = cause->kind < KINDS ? cause->kind : KIND_UNKNOWN;
    if (stream_has_cycles(stream))
        meter->cycles[jd_stream_kind_of(stream->source)].overruns[kind] += !hitch->is_catching_up;
    if (stream_is_beside_picture(stream) || hitch->class == FRAME_HANDOVER)
        return;
    struct cause_counts *counts = &meter->causes[kind];
    counts->late_frames += hitch->class == FRAME_LATE;
    counts->freezes += hitch->class == FRAME_FREEZE;
    counts->lost_ns = min_ns(counts->lost_ns + hitch_lost_ns(hitch), TIME_MAX);
    if (cause->outsider.kind) {
        struct metered_outsider *outsider =
            outsider_for(meter, cause->outsider.kind, cause->outsider.name ? cause->outsider.name : "");
        outsider->lost_ns = min_ns(outsider->lost_ns + hitch_lost_ns(hitch), TIME_MAX);
    }
}

/* Null past the limit, and for a name that another kind of statistic has taken. */
static struct metered_statistic *statistic_for(struct meter *meter, const struct statistic_entry *entry) {
    ARRAY_EACH (known, meter->statistics)
        if (known->key == entry->key)
            return known->kind == entry->kind ? known : NULL;
    if (meter->statistics.count == METER_MAX_STATISTICS)
        return NULL;
    ARRAY_PUSH(meter->statistics, (struct metered_statistic){entry->key, .kind = entry->kind});
    return &ARRAY_LAST(meter->statistics);
}

/* A statistic outlives its process, but not its removal. */
static void drop_removed(struct meter *meter, const struct statistics *statistics) {
    size_t kept = 0;
    ARRAY_EACH (metered, meter->statistics) {
        bool is_removed = false;
        ARRAY_EACH (process, statistics->processes)
            is_removed |= !metered->is_present && (*process)->footprint.process == metered->process;
        metered->is_present = false;
        if (!is_removed)
            meter->statistics.items[kept++] = *metered;
    }
    meter->statistics.count = kept;
}

/* The report forgets processes that have ended, so a sum that is to keep rising must be made of increases. */
void meter_read_statistics(struct meter *meter, const struct statistics *statistics) {
    struct map sums = {0};
    bool is_live[METER_MAX_STATISTICS] = {0};
    meter->statistics_left_out = 0;
    ARRAY_EACH (process, statistics->processes) {
        ARRAY_EACH (statistic, (*process)->all) {
            const struct statistic_entry *entry = &statistic->entry;
            if (!entry->kind || entry->removed)
                continue;
            struct metered_statistic *metered = statistic_for(meter, entry);
            meter->statistics_left_out += !metered;
            if (!metered)
                continue;
            metered->process = entry->process;
            metered->is_present = true;
            if (entry->kind == JD_STAT_COUNTER || entry->kind == JD_STAT_SECONDS) {
                uint64_t key = hash_mix(thread_key(entry->process, entry->number), entry->order);
                uint64_t stored = map_get(&meter->last_sums, key);
                uint64_t before = stored ? stored - 1 : 0;
                uint64_t sum = entry->reading.value < UINT64_MAX ? entry->reading.value : UINT64_MAX - 1;
                metered->reading.value = add_bytes(metered->reading.value, sum_increase(sum, before));
                map_put(&sums, key, sum + 1);
            } else if (!is_live[metered - meter->statistics.items]) {
                metered->reading = entry->reading;
                is_live[metered - meter->statistics.items] = !(*process)->footprint.ended;
            }
        }
    }
    map_free(&meter->last_sums);
    meter->last_sums = sums;
    drop_removed(meter, statistics);
}

void meter_free(struct meter *meter) {
    ARRAY_FREE(meter->statistics);
    ARRAY_FREE(meter->outsiders);
    map_free(&meter->last_sums);
}
