/* A program's statistics as Perfetto's counters. They are gathered first, as a value may come before its name. */
#pragma once

#include "formats/export/perfetto_threads.h"

/* A zeroed one is empty. */
struct gathered_counters {
    struct map by_key;
    ARRAY(struct counter *) all;
    struct map stream_processes;
    ARRAY(struct counter *) rising; /* those whose last frame's increase was not 0 */
};

void counters_gather(struct gathered_counters *counters, const struct entry *entry);
void counters_write(const struct gathered_counters *counters, const struct gathered_threads *threads,
                    struct packets *packets, struct time_range range);
void counters_free(struct gathered_counters *counters);
