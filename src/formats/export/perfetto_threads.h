/* The threads of a Perfetto trace: their states, wakes, zones, pauses and samples. They are gathered until the input
 * ends, since a long wait is recorded well after the frames that it spans. */
#pragma once

#include "analysis/graph/timeline.h"
#include "formats/export/perfetto_packets.h"

struct time_range {
    int64_t start_ns, end_ns;
};

static inline bool time_range_holds(struct time_range range, int64_t start_ns, int64_t end_ns) {
    return start_ns >= range.start_ns && end_ns <= range.end_ns;
}

/* A zeroed one is empty. */
struct gathered_threads {
    struct timelines timelines;
    struct map processes; /* by id */
    ARRAY(struct time_range) kept;
    uint64_t short_threads; /* in the range so far, those that were left out too */
};

void threads_gather(struct gathered_threads *threads, const struct entry *entry, struct time_range range);

uint64_t threads_left_out(const struct gathered_threads *threads);

/* 0 if not known. */
uint32_t threads_pid(const struct gathered_threads *threads, uint32_t process);

void threads_write(struct gathered_threads *threads, struct packets *packets, struct time_range range);
void threads_free(struct gathered_threads *threads);
