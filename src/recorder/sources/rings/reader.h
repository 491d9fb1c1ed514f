/* The ring source's private state. The source reads all that a program writes into its segment: the threads' rings, and
 * the tables of modules, statistics and calls. */
#pragma once

#include "recorder/sources/rings/call_tables.h"
#include "recorder/sources/rings/fibers.h"
#include "recorder/sources/rings/gpu_frames.h"
#include "recorder/sources/rings/ring.h"
#include "recorder/sources/rings/stat_table.h"
#include "recorder/sources/rings/traces.h"
#include "recorder/sources/shared/drain_pacer.h"
#include "recorder/sources/shared/source.h"

enum { MAX_OPEN_ZONES = 64, KNOWN_ZONES = 512 };

struct ring_source {
    struct source_context *context;
    struct map readers; /* by process id */
    struct drain_buffer buffer;
    struct drain_pacer pacer;
    size_t most_bytes; /* that one thread gave in this round */
    bool has_wineserver;
    uint32_t first_pid;
    size_t later_stat_keys;  /* how many names came from statistics that took a removed one's number */
    size_t watched_calls;    /* in all processes */
    struct zone_table zones; /* sums since they were last handed over */
    int64_t zones_handed_over_ns;
};

struct known_priority {
    uint32_t thread;
    struct priority priority;
};

/* For one of a segment's thread slots. */
struct slot_state {
    uint32_t overhead_ticks; /* as last read from the slot */
    bool writes_inline;
    struct ring_cursor cursors[JD_MAX_RINGS];
    uint32_t writers[JD_MAX_RINGS];
    uint32_t lost_presents;
    uint32_t zone_count; /* may be above MAX_OPEN_ZONES */
    struct open_zone {
        uint32_t site, row; /* the row is in the source's zone table */
        int64_t start_ns;
        int64_t inner_ns; /* in the zones that have ended directly inside it */
    } zones[MAX_OPEN_ZONES];
    uint32_t tid;          /* of the last thread that began in the slot */
    uint32_t ended_thread; /* the last thread that ended in the slot, and when */
    int64_t ended_ns;
    struct known_priority priority;
};

/* A record that must be taken in time order with those of other threads. */
struct ordered_record {
    int64_t time_ns;
    uint64_t order;
    uint32_t thread, lost;
    union {
        struct jd_record head;
        struct jd_record_object object;
        struct jd_record_sound sound;
        struct jd_record_present present;
        struct jd_record_gpu_work gpu_work;
        struct jd_record_cycle cycle;
        struct jd_record_window window;
        struct jd_record_picture picture;
    };
};

_Static_assert(sizeof(struct jd_record_gpu_work) <= sizeof(struct jd_record_present),
               "only a present's size is copied");

/* For one process. */
struct reader {
    struct ring_source *source;
    struct live_process *process;
    struct sink *sink;
    struct tick_clock *clock;
    ARRAY(struct slot_state *) slots;
    int64_t maps_read_ns, priorities_read_ns;
    bool writes_inline; /* some thread does, or did */
    bool needs_maps;    /* a stack came while no module was known */
    bool noted_sandbox, noted_runtimes[JD_MAX_RUNTIMES], damaged;
    uint32_t noted_unknown_runtimes; /* a bit for each */
    int64_t under_wine_since_ns;     /* 0 if it is no Windows program, or once its server has been looked for */
    uint32_t drops[JD_MAX_DROPS];
    struct known_zone {
        uint32_t site, row;
    } known_zones[KNOWN_ZONES]; /* a cache, by site */
    struct stat_table_state stat_table;
    struct call_tables calls;
    struct tracer tracers[TRACERS]; /* by serial number */
    struct fibers fibers;
    struct gpu_frames gpu_frames;
    ARRAY(struct ordered_record) ordered;
    ARRAY(struct ordered_record) held_cycles; /* see cycles.h */
    uint64_t ordered_count;                   /* since the start */
    struct map stated; /* 1 + the last rate or motion that the program gave, by record type and stream key */
};
