/* The collector's view of one process, and what all of them share. */
#pragma once

#include "model/losses.h"
#include "recorder/sources/call_tables.h"
#include "recorder/sources/code_map.h"
#include "recorder/sources/scheduling.h"
#include "recorder/sources/stat_table.h"
#include "recorder/sources/traces.h"

enum { MAX_OPEN_ZONES = 64, KNOWN_ZONES = 512, RECENT_INTERVALS = 15, RECENT_PROCESSES = 256 };

struct watch_options {
    int64_t stall_ns; /* 0 for no stall dumps */
    int64_t long_pause_ns;
    double refresh_hz; /* as the user gave it, or 0 */
    bool on_demand;
};

/* What the collector's parts work with, whichever process they are at. */
struct workbench {
    struct tick_clock *clock;
    struct code_library library;
    struct catalog names; /* for text that outlives a batch */
    struct catalog script_names;
    struct haul haul;
    struct scheduling scheduling;
    struct batch *batch;
    struct draft zone_draft, line_draft; /* for that batch */
    bool shedding;                       /* the retention thread is behind, so events are dropped */
    bool shedding_presents;              /* it is so far behind that presents are too */
    size_t largest_haul;                 /* the most bytes that one thread gave in this round */
    uint64_t losses[LOSSES];
    struct cost cost; /* the program's part */
    uint32_t stream_count;
    struct watch_options options;
    struct map examined_programs;
    uint32_t first_pid;
    size_t watched_calls;    /* in all processes */
    struct zone_table zones; /* since they were last handed over */
    int64_t zones_handed_over_ns;
    struct {
        uint32_t pid;
        const char *name;
    } processes[RECENT_PROCESSES]; /* by pid, to name the one that a thread waited for */
};

/* A thread's state as last seen from outside, not yet handed on. */
struct sighting {
    struct event event; /* its `thread` is 0 when there is none */
    uint64_t pc, sp, argument;
    struct raw_stack *stack;
    char text[256];
};

struct known_priority {
    uint32_t thread;
    struct priority priority;
    int64_t checked_ns;
};

struct slot_state {
    struct ring_cursor cursors[JD_RINGS];
    uint32_t writers[JD_RINGS];
    uint32_t lost_presents;
    uint32_t spent;      /* as last read from the slot */
    uint32_t zone_count; /* may be above MAX_OPEN_ZONES */
    struct open_zone {
        uint32_t site, row; /* the row is in the bench's table */
        int64_t start_ns;
        int64_t inner_ns; /* in the zones that have ended directly inside it */
    } zones[MAX_OPEN_ZONES];
    uint32_t tid;          /* of the last thread that began in it */
    uint32_t ended_thread; /* the last that ended in it, and when */
    int64_t ended_ns;
    uint32_t pause_depth;
    struct event pause;            /* the outermost, while one is open */
    struct raw_stack *last_sample; /* for a stall dump of a thread that is running */
    uint32_t last_sample_thread;
    uint32_t watched_thread;
    int watch_fd; /* its /proc file, or -1 */
    struct sighting sighting;
    struct known_priority priority;
};

struct live_stream {
    uint32_t id;
    enum jd_source source;
    uint64_t key;
    uint64_t presents;
    uint32_t presenter;
    int64_t last_ns;      /* when its last present was recorded */
    int64_t last_time_ns; /* and that present's own time */
    int64_t awake_ns;     /* when it was last seen idle, or set moving */
    int64_t closed_ns;    /* when its window went; 0 while it is open */
    bool moving, dumped;
    bool resting; /* the program has said that nothing moves */
    bool rested;  /* at some time since the last present */
    bool seen_idle;
    uint32_t dropped;
    double refresh_hz;
    int64_t intervals_ns[RECENT_INTERVALS];
    uint64_t interval_count;
    int64_t period_ns; /* a rough one; 0 before the second present */
    uint32_t hold;
};

/* A record that must be taken in time order with those of other threads. */
struct mark {
    int64_t time_ns;
    uint64_t order;
    uint32_t thread, lost;
    union {
        struct jd_record head;
        struct jd_record_object object;
        struct jd_record_present present;
    };
};

struct fibers {
    struct map by_handle; /* the live ones */
    uint32_t count;
    int64_t lost_until_ns; /* records about them from before this may be missing */
};

struct live_process {
    uint32_t id, pid;
    const char *name;
    struct segment_view view;
    int fd;
    char file_name[48];
    bool watchable; /* /proc and its memory can be read */
    bool has_agent;
    bool began_earlier; /* the recorder attached to it, and has yet to catch up */
    int64_t surveyed_ns;
    bool has_unknown_code; /* a sample has fallen outside the libraries that were found then */
    bool noted_sandbox, noted_python, noted_unwatched, damaged;
    int64_t start_ns; /* nothing in it is older */
    uint32_t drops[JD_DROPS];
    struct code_map code;
    struct map sites;         /* names by id */
    struct map script_places; /* locations, by site and line */
    struct known_zone {
        uint32_t site, row;
    } known_zones[KNOWN_ZONES]; /* a cache, by site */
    ARRAY(struct slot_state *) slots;
    struct stat_table_state stat_table;
    struct call_tables calls;
    struct tracer tracers[TRACERS]; /* by serial number */
    struct fibers fibers;

    ARRAY(struct mark) marks;
    uint64_t mark_count;
    ARRAY(struct op) ops; /* noted, and not yet taken by a frame */
    ARRAY(struct live_stream) streams;
    struct map stated; /* 1 + the last rate or motion that the program gave, by record type and stream key */

    int64_t next_look_ns;
    int64_t stopped_since_ns;
    bool looking;
};

/* Takes all that is new in the process's rings into the batch. With `last`, nothing is held back. */
void process_drain(struct live_process *process, struct workbench *bench, bool last);

/* Frees what draining and watching have made. */
void process_free_state(struct live_process *process);

/* "(unknown)" if the id leads nowhere. */
const char *process_site_name(struct live_process *process, struct workbench *bench, uint32_t id);

/* Adds a sample of a thread at work, and keeps it for a stall dump. */
void process_add_sample(struct slot_state *slot, struct workbench *bench, const struct event *sample,
                        const struct raw_stack *stack);

void bench_add_event(struct workbench *bench, const struct event *event, const struct raw_stack *stack);
void bench_add_note(struct workbench *bench, enum note_kind kind, const char *text);
