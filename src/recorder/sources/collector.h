/* Finds the processes of a session, drains their rings and watches their frames. It does nothing that may take long. */
#pragma once

#include <dirent.h>

#include "recorder/sources/process.h"

struct collector {
    struct workbench bench;
    DIR *folder;
    ARRAY(struct live_process *) processes;
    uint32_t process_count;
    uint64_t reported_losses[LOSSES];
    int64_t start_ns, next_search_ns;
    int64_t drained_ns, pause_ns; /* when the rings were last read, and how long they are then left */
};

/* `collector` must be zeroed. The clock and the path must outlive it. */
void collector_start(struct collector *collector, const char *folder, struct tick_clock *clock,
                     const struct watch_options *options);

/* Adds all that is new to the batch, and returns when it should next be called. `late_ns` is how late this call is. */
int64_t collector_poll(struct collector *collector, int64_t late_ns);

/* A process stood still; every process, for a pid of 0. */
void collector_add_stop(struct collector *collector, uint32_t pid, int64_t start_ns, int64_t end_ns);

/* Drains every process for the last time. */
void collector_finish(struct collector *collector);

/* Returns the batch so far, and begins another. */
struct batch *collector_take_batch(struct collector *collector, int64_t time_ns);

/* Text and code in the batches goes with it. */
void collector_free(struct collector *collector);
