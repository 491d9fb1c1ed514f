/* Finds the processes of a session, and polls the sources of evidence. It does nothing that may take long. */
#pragma once

#include <dirent.h>
#include <sys/stat.h>

#include "recorder/launch/session.h"
#include "recorder/sources/schedule.h"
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
    struct map by_file; /* the processes, by a hash of their segments' names */
    struct schedule schedule;
    uint32_t process_count; /* since the start */
    int64_t start_ns;
    int64_t next_search_ns, listed_realtime_ns;
    int64_t scanned_ns;   /* the last round that left out no process with something to read */
    int64_t presented_ns; /* the latest present of any process */
    int64_t alert_until_ns;
    int64_t attended_ns; /* the last round with a live process, or the first round */
    bool wants_search, has_unready_segment;
};

/* `collector` must be zeroed. The clock and `perf`, which may be null, must outlive it. */
void collector_start(struct collector *collector, const struct session *session, struct tick_clock *clock,
                     const struct watch_options *options, struct perf *perf);

/* Sleeps until a round is needed, or for at most about `longest_ns` since the last. Returns by how much it overslept.
 */
int64_t collector_sleep(struct collector *collector, int64_t longest_ns);

/* A round is these two calls. Whatever rings the bell after the first brings another round. The second adds what is new
 * to the sink; `late_ns` is how late it is. */
void collector_begin_round(struct collector *collector, int64_t now_ns);
void collector_poll(struct collector *collector, int64_t late_ns);

/* Among many processes, a round may leave out those that were silent. This adds what they have written. */
void collector_catch_up(struct collector *collector);

/* Has the next round look at every process, as when one is known to have ended. */
void collector_check_all(struct collector *collector);

/* A process was continued; every process, for a pid of 0. `start_ns` is 0 if its stop was not seen. */
void collector_add_stop(struct collector *collector, uint32_t pid, int64_t start_ns, int64_t end_ns);

/* Polls for the last time, and ends every process. */
void collector_finish(struct collector *collector);

/* Frees text that the batches point to. */
void collector_free(struct collector *collector);
