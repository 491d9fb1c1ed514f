/* Finds the processes of a session, and polls the sources of evidence. It does nothing that may take long. */
#pragma once

#include <dirent.h>
#include <sys/stat.h>

#include "recorder/launch/session.h"
#include "recorder/sources/shared/source.h"

struct running_source {
    const struct source *source;
    void *state;
};

struct collector {
    struct source_context context;
    ARRAY(struct running_source) sources;
    DIR *folders[SESSION_FOLDERS]; /* that for sandboxes may be null */
    struct stat own_root;
    ARRAY(struct live_process *) processes;
    uint32_t process_count; /* since the start */
    int64_t start_ns, next_search_ns;
};

/* `collector` must be zeroed. The clock and `perf`, which may be null, must outlive it. */
void collector_start(struct collector *collector, const struct session *session, struct tick_clock *clock,
                     const struct watch_options *options, struct perf *perf);

/* Adds all that is new to the sink, and returns when it should next be called. `late_ns` is how late this call is. */
int64_t collector_poll(struct collector *collector, int64_t late_ns);

/* A process was continued; every process, for a pid of 0. `start_ns` is 0 if its stop was not seen. */
void collector_add_stop(struct collector *collector, uint32_t pid, int64_t start_ns, int64_t end_ns);

/* Polls for the last time, and ends every process. */
void collector_finish(struct collector *collector);

/* Frees text that the batches point to. */
void collector_free(struct collector *collector);
