/* What the sources share about a recorded process. The ring source keeps it up to date, and the others read it. */
#pragma once

#include "base/map.h"
#include "recorder/launch/proc.h"
#include "recorder/sources/shared/segment.h"
#include "recorder/sources/shared/sink.h"
#include "wire/pictures.h"

enum { RECENT_INTERVALS = 15, SEGMENT_NAME_BYTES = 48 };

struct live_stream {
    uint32_t id;
    uint64_t presents;
    uint32_t presenter;                       /* a thread */
    int64_t last_ns;                          /* when its last present was recorded */
    int64_t last_time_ns;                     /* and that present's own time */
    int64_t closed_ns;                        /* when its window went; 0 while it is open */
    int64_t silence_start_ns, silence_end_ns; /* its latest interval of over two periods */

    /* While it is moving, the next frame is due `hold` periods after `awake_ns`. */
    bool moving;
    int64_t awake_ns;  /* its last present, or when it was last seen idle or set moving */
    int64_t period_ns; /* a rough one; 0 before the second present */
    uint32_t hold;
    uint64_t static_presents; /* in a row, up to now */
    bool has_rested;          /* the program has called jd_set_moving to say that nothing moves */
    bool dumped, seen_idle;   /* set by the watchdog, and cleared by the next present */
    int64_t jitter_ns;        /* set by the watchdog: by how much frames that were no hitches have been overdue */

    /* Of a stream of cycles, which is never `moving`. */
    struct cycle cycle;                       /* the last one */
    int64_t overrun_start_ns, overrun_end_ns; /* the work of the last one that was late by its own work */
    int64_t open_since_ns; /* set by the watchdog: when it first found the next one overdue and unfinished; or 0 */

    enum jd_source source;
    uint64_t key;

    /* For rings/streams.c alone. */
    bool resting; /* the program has said that nothing moves */
    bool rested;  /* it began to rest since the last present */
    uint32_t dropped;
    int64_t lag_ns;        /* from the last time that could be trusted to its record */
    bool has_stepped_back; /* the times that the program gives have, and are not yet right again */
    double refresh_hz;
    int64_t intervals_ns[RECENT_INTERVALS];
    uint64_t interval_count;
    int64_t tick_ns; /* the main loop's period, for rings/idling.c; 0 if not known */
};

/* A timer loop that comes back this late, and then starts a new grid, had been put to rest. */
enum { TIMER_PAUSE_NS = 1000000000 };

static inline bool live_stream_has_cycles(const struct live_stream *stream) {
    return stream->cycle.period_ns != 0;
}

/* A runtime's pause, such as a garbage collection. */
struct thread_pause {
    uint32_t depth;     /* 0 once it is over */
    struct event event; /* of the outermost */
};

struct thread_change {
    enum { THREAD_BEGAN, THREAD_ENDED, THREAD_SAMPLED_ITSELF } kind;
    uint32_t slot, serial, tid;
    int64_t sample_start_ns;
};

/* A thread as the watchdog last found it. */
struct seen_thread {
    uint32_t serial, tid; /* the id as the recorder sees it */
    struct thread_state state;
    enum jd_wait wait; /* that its system call is */
};

/* A record about a window or a picture, or a present that may belong to one. */
struct screen_news {
    int64_t time_ns;
    union {
        struct jd_record head;
        struct jd_record_window window;
        struct jd_record_picture picture;
        struct {
            struct jd_record head;
            uint64_t key;
            uint32_t source, stream;
            bool ends_rest; /* nothing moved in the interval before it */
        } present;
    };
};

struct known_module {
    uint64_t version; /* changes whenever the entry does */
    struct module_range range;
};

/* A frame that the collector awaits between rounds, and then the one after it, for as long as they come in time. */
struct next_frame {
    uint32_t stream; /* 0 for none */
    int64_t due_ns;
    int64_t allowed_ns;    /* from a present until the next is due */
    uint32_t present_time; /* the segment's, as last read */
};

struct live_process {
    uint32_t id, pid; /* the pid as the recorder sees it */
    const char *name;
    struct segment_view view;
    int fd; /* of the segment */
    char file_name[SEGMENT_NAME_BYTES];
    bool is_sandboxed; /* the segment is in the folder for sandboxes */
    int64_t start_ns;  /* nothing in the segment is older */
    bool watchable;    /* /proc and its memory can be read */
    bool has_agent;
    bool rings_bell;
    bool writes_silently;   /* it has tables or inline records, which change with no sign in its header */
    bool is_short_of_room;  /* its rings cannot grow, and so would lose records before the bell rang */
    bool began_earlier;     /* the recorder attached to it, and has yet to catch up */
    uint16_t machine_32bit; /* EM_386 or EM_ARM, or 0 for a 64-bit program */

    /* See process_ids.h. */
    uint32_t inner_pid;
    uint64_t pid_namespace; /* 0 for the recorder's own */
    struct map thread_ids;

    uint32_t slot_count; /* of thread slots that have been used */
    ARRAY(struct live_stream) streams;
    ARRAY(struct op) ops;                       /* noted, and not yet taken by a frame */
    ARRAY(struct thread_pause) pauses;          /* the latest, by slot */
    ARRAY(struct thread_change) thread_changes; /* in this round */
    int64_t overdue_ended_ns;                   /* set by the watchdog when an overdue frame ended in this round */
    int64_t signalled_ns;                       /* when a signal was last known to have stopped or continued it */

    /* From the watchdog, for the collector. */
    struct next_frame next_frame;
    bool awaits_activity;

    /* For the collector alone. */
    int64_t polled_ns, lock_checked_ns, exit_seen_ns;
    int64_t silent_since_ns; /* 0 if it may have something to read */

    /* From the watchdog, for the sources after it. */
    int64_t overdue_since_ns; /* when it found a frame overdue; 0 while none is */
    int64_t seen_ns;
    ARRAY(struct seen_thread) seen_threads; /* at that time */

    /* From the rings, for the display source, which empties the list. */
    bool has_windows;
    ARRAY(struct screen_news) screen_news;

    ARRAY(struct known_module) modules;
    uint32_t module_changes;     /* the segment's count, as last read */
    struct map sites;            /* names by id */
    struct map script_locations; /* by site and line */
};

/* "(unknown)" if the id leads nowhere. */
const char *process_site_name(struct live_process *process, struct sink *sink, uint32_t id);

/* Also proves that the process with this pid has the segment, which may claim any pid. Leaves errno at 0 if it could
 * be read, but is another process. */
bool process_can_be_watched(const struct live_process *process);

/* Fills in the job's process, and adds the job to the batch. */
void process_add_job(const struct live_process *process, struct sink *sink, struct code_job job);

/* Copies `capture` into the batch for a JOB_UNWIND. While the sink is shedding, returns false instead. */
bool process_add_stack(const struct live_process *process, struct sink *sink, struct code_job job,
                       const struct stack_capture *capture);

/* Leaves the segment alone. */
void process_free(struct live_process *process);
