#include "formats/export/perfetto_counters.h"

#include "base/memory.h"

/* No statistic has this number. */
enum { PEAK_MEMORY = 0 };

struct point {
    int64_t time_ns, value;
};

typedef ARRAY(struct point) point_array;

struct counter {
    uint32_t process, number;
    enum track_kind kind;
    const char *name; /* null until it has come */
    bool is_maximum;
    point_array readings, increases;
};

/* It takes the number over from a removed statistic, if there was one. */
static struct counter *add_counter(struct gathered_counters *counters, uint32_t process, uint32_t number) {
    struct counter *counter = allocate(sizeof *counter);
    *counter = (struct counter){process, .number = number};
    map_put_pointer(&counters->by_key, thread_key(process, number), counter);
    ARRAY_PUSH(counters->all, counter);
    return counter;
}

static struct counter *counter_for(struct gathered_counters *counters, uint32_t process, uint32_t number) {
    struct counter *counter = map_get_pointer(&counters->by_key, thread_key(process, number));
    return counter ? counter : add_counter(counters, process, number);
}

static void add_reading(struct counter *counter, int64_t time_ns, uint64_t value) {
    if (!counter->readings.count || ARRAY_LAST(counter->readings).value != (int64_t)value)
        ARRAY_PUSH(counter->readings, (struct point){time_ns, (int64_t)value});
}

static void add_increases(struct gathered_counters *counters, const struct entry *entry) {
    const struct numbers *pairs = &entry->increases.pairs;
    for (size_t index = 0; index + 1 < pairs->count; index += 2) {
        if (!pairs->values[index] || pairs->values[index] >= JD_STAT_CELLS || !pairs->values[index + 1])
            continue;
        struct counter *counter = counter_for(counters, entry->increases.process, (uint32_t)pairs->values[index]);
        if (!counter->increases.count || !ARRAY_LAST(counter->increases).value)
            ARRAY_PUSH(counters->rising, counter);
        ARRAY_PUSH(counter->increases, (struct point){entry->time_ns, (int64_t)pairs->values[index + 1]});
    }
}

/* A recording says nothing of a counter that stood still for a frame, but a graph must come down. */
static void add_zeros(struct gathered_counters *counters, const struct entry *present) {
    uint64_t process = map_get(&counters->stream_processes, present->present.stream);
    size_t count = 0;
    ARRAY_EACH (counter, counters->rising) {
        if ((*counter)->process == process && ARRAY_LAST((*counter)->increases).time_ns < present->time_ns)
            ARRAY_PUSH((*counter)->increases, (struct point){present->time_ns, 0});
        else
            counters->rising.items[count++] = *counter;
    }
    counters->rising.count = count;
}

void counters_gather(struct gathered_counters *counters, const struct entry *entry) {
    if (entry->type == ENTRY_STATISTIC && entry->statistic.number != PEAK_MEMORY) {
        const struct statistic_entry *statistic = &entry->statistic;
        struct counter *counter = counter_for(counters, statistic->process, statistic->number);
        if (counter->name && strcmp(counter->name, statistic->key) != 0)
            counter = add_counter(counters, statistic->process, statistic->number);
        counter->name = statistic->key;
        counter->kind = statistic->kind == JD_STAT_SECONDS ? TRACK_OF_NANOSECONDS : TRACK_OF_COUNTS;
        counter->is_maximum = statistic->kind == JD_STAT_HISTOGRAM;
        if (!statistic->removed)
            add_reading(counter, entry->time_ns, statistic->reading.value);
    } else if (entry->type == ENTRY_FOOTPRINT && entry->footprint.figures.peak_rss) {
        struct counter *counter = counter_for(counters, entry->footprint.process, PEAK_MEMORY);
        counter->name = "peak_rss";
        counter->kind = TRACK_OF_BYTES;
        add_reading(counter, entry->time_ns, entry->footprint.figures.peak_rss);
    } else if (entry->type == ENTRY_INCREASES) {
        add_increases(counters, entry);
    } else if (entry->type == ENTRY_STREAM) {
        map_put(&counters->stream_processes, entry->stream.id, entry->stream.process);
    } else if (entry->type == ENTRY_PRESENT) {
        add_zeros(counters, entry);
    }
}

static void write_points(struct packets *packets, uint64_t process, const struct counter *counter,
                         const point_array *points, const char *suffix, struct time_range range) {
    uint64_t track = 0;
    ARRAY_EACH (point, *points) {
        if (!time_range_holds(range, point->time_ns, point->time_ns))
            continue;
        if (!track)
            track = child_track(packets, process, hash_mix(hash_string(counter->name), counter->process), counter->kind,
                                counter->name, suffix);
        packets_count(packets, track, point->time_ns, point->value);
    }
}

void counters_write(const struct gathered_counters *counters, const struct gathered_threads *threads,
                    struct packets *packets, struct time_range range) {
    ARRAY_EACH (each, counters->all) {
        const struct counter *counter = *each;
        if (!counter->name)
            continue;
        uint64_t process = process_track(packets, threads_pid(threads, counter->process), NULL);
        write_points(packets, process, counter, &counter->readings, counter->is_maximum ? "_max" : "", range);
        write_points(packets, process, counter, &counter->increases, " per frame", range);
    }
}

void counters_free(struct gathered_counters *counters) {
    ARRAY_EACH (counter, counters->all) {
        ARRAY_FREE((*counter)->readings);
        ARRAY_FREE((*counter)->increases);
        free(*counter);
    }
    ARRAY_FREE(counters->all);
    ARRAY_FREE(counters->rising);
    map_free(&counters->by_key);
    map_free(&counters->stream_processes);
}
